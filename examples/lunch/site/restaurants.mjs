// Made-up restaurants. The list is in order of distance, so the best are not on its first screen.
const NOTED = [
  ['Mexican', 'El Farolito Azul', 4.2, 4],
  ['Mexican', 'Taquería Doña Inés', 4.8, 6],
  ['Mexican', 'Burrito Barn', 3.1, 2],
  ['Mexican', 'Casa Jalapeño', 4.6, 9],
  ['Mexican', 'Maíz y Sal', 4.5, 12],
  ['Japanese', '寿司 Kaede', 4.9, 11],
  ['Japanese', 'Bento Stop', 3.6, 3],
  ['Japanese', 'Ramen Hoshi', 4.7, 7],
  ['Japanese', 'Udon Corner', 4.3, 5],
  ['Italian', 'Slice Express', 3.4, 1],
  ['Italian', "Nonna Pia's", 4.7, 8],
  ['Italian', 'Forno Rosso', 4.4, 10],
  ['Italian', 'Pasta & Più', 4.1, 6],
];
const KINDS = { Mexican: ['Cantina', 'Tacos'], Japanese: ['Izakaya', 'Noodles'], Italian: ['Trattoria', 'Pizza'] };
const STREETS = ['Alder', 'Birch', 'Canal', 'Dock', 'Elm', 'Ferry', 'Grove', 'Harbor', 'Ivy', 'Juniper'];

const ordinary = Object.entries(KINDS).flatMap(([cuisine, kinds]) =>
  kinds.flatMap((kind, turn) =>
    STREETS.map((street, index) => [cuisine, `${street} ${kind}`, (30 + ((index * 7 + turn) % 10)) / 10, index + 1]),
  ),
);

export const restaurants = [...NOTED, ...ordinary]
  .map(([cuisine, name, rating, minutes]) => ({ cuisine, name, rating, minutes }))
  .sort((a, b) => a.minutes - b.minutes);
