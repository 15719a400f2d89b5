// The project's nodes and columns as linked vertices, and the parts of them that fit in one picture.
/* exported NODES, columnsOf, findVertex, neighbourhood, overview, pageOf */

/** Beyond these counts a picture is slow to lay out, and too small to read. */
const MOST_IN_OVERVIEW = 300;
const MOST_IN_NEIGHBOURHOOD = 150;

/** @type {Vertex[]} */
const NODES = OUTLINE.map((node) => vertex(node.page, node.name, `${node.type} · ${node.location}`, node));
NODES.forEach((child) => child.node.parents.forEach((parent) => link(NODES[parent], child)));

/** @type {Map<Outline, Vertex[]> | undefined} */
let allColumns;

/**
 * @param {string} id
 * @param {string} title
 * @param {string} subtitle
 * @param {Outline} node
 * @returns {Vertex}
 */
function vertex(id, title, subtitle, node) {
  return { id, title, subtitle, node, parents: [], children: [] };
}

/**
 * @param {Vertex} parent
 * @param {Vertex} child
 */
function link(parent, child) {
  parent.children.push(child);
  child.parents.push(parent);
}

/**
 * A node's columns. All columns are linked on first use, as a large project has very many.
 * @param {Outline} node
 * @returns {Vertex[]}
 */
function columnsOf(node) {
  if (!allColumns) {
    allColumns = new Map();
    for (const owner of OUTLINE) {
      const columns = owner.columns.map((name, position) => {
        const column = Object.assign(vertex(`${owner.page}/${position}`, name, owner.name, owner), { position });
        owner.inputs[position].forEach(([parent, input]) => link(columnsOf(OUTLINE[parent])[input], column));
        return column;
      });
      allColumns.set(owner, columns);
    }
  }
  return allColumns.get(node) ?? [];
}

/**
 * @param {string} id
 * @returns {Vertex | undefined}
 */
function findVertex(id) {
  const [page, position] = id.split("/");
  const found = NODES.find((candidate) => candidate.id === page);
  return found && position ? columnsOf(found.node)[Number(position)] : found;
}

/**
 * @param {Vertex} shown A node or a column.
 * @returns {string}
 */
function pageOf({ node, position }) {
  return `pages/${node.page}.html${position === undefined ? "" : `#column-${position}`}`;
}

/**
 * A vertex with as much of its lineage as fits, the nearest first.
 * @param {Vertex} start
 * @returns {{ vertices: Vertex[], upstream: number, downstream: number }}
 */
function neighbourhood(start) {
  const [upstream, downstream] = [reach(start, "parents"), reach(start, "children")];
  // Each side has half the room, and whatever the other leaves.
  const above = upstream.slice(0, Math.max(MOST_IN_NEIGHBOURHOOD / 2, MOST_IN_NEIGHBOURHOOD - downstream.length));
  const below = downstream.slice(0, MOST_IN_NEIGHBOURHOOD - above.length);
  return { vertices: [start, ...above, ...below], upstream: upstream.length, downstream: downstream.length };
}

/**
 * @param {Vertex} start
 * @param {"parents" | "children"} direction
 * @returns {Vertex[]}
 */
function reach(start, direction) {
  const reached = new Set(start[direction]);
  // A set's iterator also visits what is added meanwhile.
  reached.forEach((current) => current[direction].forEach((next) => reached.add(next)));
  return [...reached];
}

/**
 * Every node, or in a large project one vertex for each group of them.
 * @returns {Vertex[]}
 */
function overview() {
  if (NODES.length <= MOST_IN_OVERVIEW) {
    return NODES;
  }
  const byLocation = groups(true);
  return byLocation.length <= MOST_IN_OVERVIEW ? byLocation : groups(false);
}

/**
 * The nodes by type, and perhaps also by location.
 * @param {boolean} byLocation
 * @returns {Vertex[]}
 */
function groups(byLocation) {
  /** @type {Map<string, { group: Vertex, size: number, parents: Set<Vertex> }>} */
  const found = new Map();
  const entries = OUTLINE.map((node) => {
    const query = `type:"${node.type}"${byLocation ? ` location:"${node.location}"` : ""}`;
    const entry = found.get(query) ?? {
      group: { ...vertex(`group-${found.size}`, node.type, "", node), query },
      size: 0,
      parents: new Set(),
    };
    entry.size += 1;
    found.set(query, entry);
    return entry;
  });
  OUTLINE.forEach((node, index) => node.parents.forEach((parent) => entries[index].parents.add(entries[parent].group)));
  return [...found.values()].map(({ group, size, parents }) => {
    parents.delete(group);
    parents.forEach((parent) => link(parent, group));
    group.subtitle = `${size.toLocaleString("en")}${byLocation ? ` in ${group.node.location}` : ""}`;
    return group;
  });
}
