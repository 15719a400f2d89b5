/** One node, as `project.js` holds it. Numbers are positions in `OUTLINE` and in a node's `columns`. */
interface Outline {
  page: string;
  location: string;
  name: string;
  type: string;
  description: string;
  tags: string[];
  broken: boolean;
  disabled: boolean;
  parents: number[];
  columns: string[];
  /** For each column, the node and column of each of its inputs. */
  inputs: [number, number][][];
}

declare const OUTLINE: Outline[];

/** A box in the graph: a node, a column, or a group of nodes. */
interface Vertex {
  /** For a node or a column, also its address within the site. */
  id: string;
  title: string;
  subtitle: string;
  /** A group has its first node here. */
  node: Outline;
  /** Set for a column. */
  position?: number;
  /** Set for a group: the search that lists its nodes. */
  query?: string;
  parents: Vertex[];
  children: Vertex[];
}
