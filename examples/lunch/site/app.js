// The review site's one script. It draws the whole page, and gets its data through GraphQL.
const SEARCH = `query Search($cuisine: String!, $offset: Int) {
  restaurants(cuisine: $cuisine, offset: $offset) { nodes { name rating minutes } hasMore }
}`;
const { analytics } = document.currentScript.dataset;

document.body.innerHTML = `<h1>Restaurants near the office</h1>
  <form><label>Cuisine <input name="cuisine"></label> <button>Search</button></form>
  <main><h2></h2><ul class="results"></ul><p class="end"></p></main>
  <dialog><p>We use cookies to count visits.</p><button>Accept cookies</button> <button>Reject cookies</button></dialog>`;
const [form, heading, list, end, banner] = ['form', 'h2', 'ul', '.end', 'dialog'].map((css) =>
  document.querySelector(css),
);
let current = { hasMore: false };

function track(event) {
  fetch(`${analytics}/collect`, { method: 'POST', mode: 'no-cors', body: event }).catch(() => {});
}

function drawCard({ name, rating, minutes }) {
  const card = document.createElement('li');
  card.className = 'card';
  card.innerHTML = '<h3 class="name"></h3><span class="rating"></span> · <span class="walk"></span>';
  card.querySelector('.name').textContent = name;
  card.querySelector('.rating').textContent = `${rating} stars`;
  card.querySelector('.walk').textContent = `${minutes} min`;
  return card;
}

async function loadMore() {
  const search = current;
  if (!search.hasMore || search.isLoading) return;
  search.isLoading = true;
  const variables = { cuisine: search.cuisine, offset: list.children.length };
  const body = JSON.stringify({ query: SEARCH, operationName: 'Search', variables });
  const reply = await fetch('/graphql', { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  const { nodes, hasMore } = (await reply.json()).data.restaurants;
  if (search !== current) return;
  list.append(...nodes.map(drawCard));
  Object.assign(search, { hasMore, isLoading: false });
  end.textContent = list.children.length > 0 ? '' : 'Nothing was found.';
}

form.onsubmit = (event) => {
  event.preventDefault();
  const cuisine = form.cuisine.value.trim();
  current = { cuisine, hasMore: true };
  history.pushState(null, '', `/?${new URLSearchParams({ cuisine })}`);
  heading.textContent = `${cuisine}, nearest first`;
  list.replaceChildren();
  track('search');
  loadMore();
};
new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && loadMore()).observe(end);

banner.onclick = ({ target }) => {
  if (!target.matches('button')) return;
  localStorage.consent = target.textContent;
  banner.close();
};
if (!localStorage.consent) banner.showModal();
track('view');

form.cuisine.value = new URLSearchParams(location.search).get('cuisine') ?? '';
if (form.cuisine.value) form.requestSubmit();
