// The JSON that the C files of the folder above put in the page. Members of `report` and `mix` are
// those of `perfd report --json` and `perfd mix --json`; only the ones that are read are listed.

interface Measure {
  value: number;
  error: number;
  source: string;
}

interface Bounds {
  front_end: number;
  dispatch: number;
  divide: number;
  recurrence: number;
}

interface ChainLink {
  address: string;
  text: string;
  latency: number;
  through_memory: boolean;
}

interface LoopPath {
  share?: number;
  instructions: number;
  uops: number;
  bytes_loaded: number;
  bytes_stored: number;
  flop: number;
  vectorization: number;
  cycles: number;
  bounds: Bounds;
  ports: Record<string, number>;
  chain: ChainLink[];
}

interface GraphNode {
  address: string;
  instructions: number;
  line: number | null;
  self: number;
  /** Set where the node stands for a whole inner loop. */
  loop: number | null;
  exits: boolean;
  successors: number[];
  paths: number[];
}

/** Lines of text, each made of runs of a style's name and its text. */
type Recording = [string, string][][];

interface LoopPage {
  paths: LoopPath[];
  /** The header comes first. */
  graph: GraphNode[];
  graph_is_partial: boolean;
  text: Recording;
}

interface Advice {
  text: string;
  gain: number | null;
  job_gain: number | null;
  gain_basis: "model" | "ceiling" | "guess" | null;
  loop: number | null;
}

interface JobSummary {
  categories: Record<string, number>;
  potential: Record<string, { gain: number; loops_for_80_percent: number }> | null;
}

interface Loop {
  id: number;
  parent: number | null;
  function: string;
  module: string;
  address: string;
  level: string;
  self: number;
  nest: number;
  total: number | null;
  iterations: Measure | null;
  trips: Measure | null;
  cycles_per_iteration: Measure | null;
  gflop_per_second: Measure | null;
  beats_bound: boolean;
  path_count: number;
  version: { role: string; main: number | null; source_iterations: number | null };
  verdict: string | null;
  advice: Advice[];
  // Added for the page.
  /** It is one of OpenMP's or MPI's. */
  waits: boolean;
  place: string;
  source_function: string;
  /** A short form of `source_function`. */
  short_function: string;
  vectorization: number | null;
  bound: { cycles: number; name: string } | null;
  /** An index into `code`. */
  code: number | null;
  page: LoopPage | null;
}

interface SampledFunction {
  name: string;
  module: string;
  file: string | null;
  line: number | null;
  self: number;
  total: number | null;
  // Added for the page.
  short_name: string;
  code: number | null;
}

interface Thread {
  pid: number | null;
  tid: number | null;
  name: string;
  self: number;
}

interface LibraryCall {
  callee: string;
  function: string | null;
  file: string | null;
  line: number | null;
  loop: number | null;
  total: number;
}

interface ProfileReport {
  event: string;
  samples: number;
  /** Null where instructions were counted, and nothing was timed. */
  cpu_seconds: number | null;
  session: { command: string; host: string; elapsed_seconds: number };
  in_loops: number;
  in_innermost_loops: number;
  vectorized: number;
  threads: Thread[];
  modules: { path: string; self: number }[];
  functions: SampledFunction[];
  loops: Loop[];
  library_calls: LibraryCall[];
  summary: JobSummary;
  advice: Advice[];
}

type SourceLine = [line: number, self: number, total: number, text: string | null];
/** One frame of an inline chain: `file` is an index into `files`, and `caller` into `places`. */
type Place = [file: number | null, line: number, caller: number | null];
type Instruction = [
  address: string,
  text: string | null,
  place: number | null,
  loop: number | null,
  self: number,
  total: number,
  followsGap: boolean,
];

interface CodeFile {
  path: string;
  note: string | null;
  lines: SourceLine[];
}

interface CodeLoop {
  id: number;
  parent: number | null;
  file: number | null;
  first_line: number;
  last_line: number;
}

interface Code {
  /** An index into `report.functions`. */
  function: number;
  files: CodeFile[];
  places: Place[];
  instructions: Instruction[];
  loops: CodeLoop[];
}

interface StackFrame {
  id: number;
  parent: number | null;
  kind: string;
  name: string;
  module: string | null;
  loop: number | null;
  self: number;
  total: number;
}

interface LoopSeries {
  loop: number;
  shares: number[];
}

interface TimeData {
  bucket_seconds: number;
  cpu_seconds: number[];
  loops: LoopSeries[];
}

/** Each list has a value for each of the first of `report.threads`. */
interface ThreadData {
  cpu_seconds: number[];
  loops: LoopSeries[];
}

interface MixTables {
  opcodes: Record<string, number>;
  counters: Record<string, number>;
}

interface Mix extends MixTables {
  covered: number;
  instructions: Measure | null;
  by_time: MixTables;
}

/** `value` is in GFLOP/s, or for a bandwidth in GB/s. */
interface Ceiling {
  name: string;
  value: number;
  is_bandwidth: boolean;
  origin: string;
}

interface RoofPoint {
  loop: number;
  intensity: number;
  gflops: Measure;
  gigabytes: Measure;
}

interface PageData {
  version: string;
  started: string;
  core: string | null;
  holds_source: boolean;
  heading: Recording;
  notes: Recording;
  ranks: Recording;
  report: ProfileReport;
  code: Code[];
  stacks: StackFrame[];
  time: TimeData | null;
  threads: ThreadData;
  mix: Mix;
  roofline: { ceilings: Ceiling[]; points: RoofPoint[] };
}
