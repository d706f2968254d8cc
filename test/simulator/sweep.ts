// Plays a story again and again, with a crash at each edge of each of its appends in turn.

/** `play` gives the violations of the story with a crash at that edge. */
export async function sweep(edges: number, play: (edge: number) => Promise<Iterable<string>>): Promise<string[]> {
  const violations: string[] = [];
  for (let edge = 0; edge < edges; edge++)
    for (const violation of await play(edge)) violations.push(`with --edge ${edge}: ${violation}`);
  return violations;
}
