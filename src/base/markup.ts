// Text in the files of markup from which Writer makes a document.

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };
const CHARACTERS = new Map(Object.entries(ENTITIES).map(([character, entity]) => [entity, character]));

export const isMarkupFile = (name: string): boolean => /\.(html?|fodt)$/i.test(name);

/** Texts, with a tag between each two. An entity that `escapeMarkup` would not write counts as a tag. */
export const splitMarkup = (markup: string): string[] =>
  markup.split(/(<[^\s<][^<>]*>|&(?!amp;|lt;|gt;|quot;|#39;)#?\w+;)/);

export const escapeMarkup = (text: string): string => text.replace(/[&<>"']/g, (found) => ENTITIES[found] ?? found);

export const unescapeMarkup = (text: string): string =>
  text.replace(/&#?\w+;/g, (found) => CHARACTERS.get(found) ?? found);
