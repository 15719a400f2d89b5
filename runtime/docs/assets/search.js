// Finds nodes and columns by the words that the user types.
/* global NODES, columnsOf */
/* exported search */

const SEARCHABLE = NODES.map((vertex) => {
  const { location, name, type, tags, description, columns } = vertex.node;
  return {
    vertex,
    name: name.toLowerCase(),
    text: `${location}.${name} ${type} ${tags.join(" ")} ${description}`.toLowerCase(),
    columns: columns.map((column) => column.toLowerCase()),
    /** @type {Record<string, string[]>} */
    facets: { type: [type], location: [location], tag: tags },
  };
}).sort((one, other) => Number(one.name > other.name) - Number(one.name < other.name));

/**
 * What holds every word: nodes by their names, then columns, then nodes by their other text.
 * `type:`, `location:` and `tag:` narrow the search.
 * @param {string} query
 * @param {number} limit
 * @returns {{ best: Vertex[], count: number }}
 */
function search(query, limit) {
  const facet = /\b(type|location|tag):(?:"([^"]*)"|(\S+))/g;
  const filters = [...query.toLowerCase().matchAll(facet)].map(([, key, quoted, plain]) => [key, quoted ?? plain]);
  const words = query.toLowerCase().replace(facet, " ").split(/\s+/).filter(Boolean);
  const holdsAll = (/** @type {string} */ text) => words.every((word) => text.includes(word));

  /** @type {(() => Vertex)[][]} */
  const [exact, named, columnsExact, columnsNamed, described] = [[], [], [], [], []];
  for (const { vertex, name, text, columns, facets } of SEARCHABLE) {
    if (!filters.every(([key, wanted]) => facets[key].some((value) => value.toLowerCase() === wanted))) {
      continue;
    }
    if (holdsAll(name)) {
      (words.includes(name) ? exact : named).push(() => vertex);
    } else if (holdsAll(text)) {
      described.push(() => vertex);
    }
    // The node's name may supply some words, as in `orders.id` or `orders id`, but not all.
    const own = words.map((word) => (word.startsWith(`${name}.`) ? word.slice(name.length + 1) : word));
    const needed = own.filter((word) => !name.includes(word));
    columns.forEach((column, position) => {
      if (own.some((word) => column.includes(word)) && needed.every((word) => column.includes(word))) {
        (own.includes(column) ? columnsExact : columnsNamed).push(() => columnsOf(vertex.node)[position]);
      }
    });
  }
  const found = exact.concat(named, columnsExact, columnsNamed, described);
  return { best: found.slice(0, limit).map((get) => get()), count: found.length };
}
