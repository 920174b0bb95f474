// What the server sends. Its side is in src/ui/calls.rs.

type Kind =
  "constraint" | "preference" | "decision" | "fact" | "progress" | "summary" | "exchange" | "document" | "fix" | "work";
type Status = "active" | "proposed" | "archived";

interface Memory {
  id: string;
  kind: Kind;
  content: string;
  project: string | null;
  role: string | null;
  tags: string[];
  status: Status;
  confidence: "high" | "low";
  source: string;
  created_at: string;
  quote?: string;
  guard_paths?: string[];
  guard_commands?: string[];
  /** It changes whenever the memory does. */
  version: string;
  answerer: string;
}

/** Rendered Markdown: a text, or an element. */
type Tree = string | { tag: string; href?: string; value?: number; children: Tree[] };

/** What the user said, or an agent's answer. */
interface Passage {
  text?: string;
  agent?: string;
  tree?: Tree[];
}

interface Overview {
  project: string;
  role: string | null;
  projects: string[];
  roles: string[];
}

interface Listing {
  memories: Memory[];
  related: Memory[];
  has_more: boolean;
}

interface Details {
  memory: Memory;
  passages: Passage[];
  history: Memory[];
  said_in: Glance[];
  is_outdated: boolean;
}

interface Rule {
  memory: Memory;
  place: "brief" | "instruction_file" | "left_out";
  lapses_at: string | null;
  said_in: Glance[];
}

interface Rules {
  rules: Rule[];
  /** The brief. */
  text: string;
  tokens: number;
  budget: number;
  max_budget: number;
}

interface Glance {
  id: string;
  title: string;
  agent: string;
  branch: string | null;
  started_at: string;
  ended_at: string;
  turns: number;
  outcome: string;
  files: string[];
  commits: string[];
}

/** A turn, or something that Claude was told outside any turn that is stored. */
interface Step {
  key: string;
  at: string;
  turn?: {
    question: string;
    answer: Tree[];
    agent: string;
    files: string[];
    commits: string[];
    failing: string[];
    is_marked: boolean;
  };
  told: Told[];
  beside: Memory[];
}

interface Conversation {
  overview: Glance;
  steps: Step[];
}

type Finding =
  | { finding: "proposal"; memory: Memory; conversations: number; would_replace: Memory[] }
  | { finding: "withdrawn"; memories: Memory[] }
  | { finding: "unguarded"; memory: Memory; suggested_guards: string[] }
  | { finding: "clash" | "duplicate"; older: Memory; newer: Memory }
  | { finding: "finished" | "stale" | "awaiting_admin"; memory: Memory }
  | { finding: "missing_file"; memory: Memory; path: string }
  | { finding: "rare_tag"; tag: string; uses: number; nearest: string | null }
  | { finding: "brief_over_budget"; left_out: Memory[]; tokens: number };

interface Told {
  row: number;
  conversation: string;
  /** The file, or the command after "$ ". */
  subject: string | null;
  /** The prompt or, for a follow-up, the question behind it. */
  asked: string | null;
  text: string | null;
  at: string;
  event: "prompt" | "session_start" | "subagent" | "file" | "error";
  prompt: string | null;
  tokens: number;
  memories: { memory: Memory; is_outdated: boolean }[];
}

type Candidate =
  Ranked | { memory: Memory; stage: "other_project" | "other_role" | "archived" | "withheld" | "not_a_candidate" };
type NotSearched = "off" | "asks_to_forget" | "own_command" | "machine_made";

interface Ranked {
  memory: Memory;
  stage: "ranked";
  rank: number;
  matched: [term: string, via: string][];
  score: Record<"total" | "meaning" | "words" | "context" | "time", number>;
  gate: { passes: boolean; is_pointer: boolean; reason: { by: string; value?: number | number[] } };
  verdict:
    | "shown"
    | "not_relevant"
    | "already_in_context"
    | "duplicate"
    | "too_many"
    | "over_budget"
    | "continued"
    | "unanswered"
    | "retracted";
}

interface Explanation {
  query: string;
  used_vectors: boolean;
  candidates: Candidate[];
  text: string;
  tokens: number;
  threshold: number;
}

interface Trends {
  by_kind: Partial<Record<Kind, number>>;
  added: [string, number][];
  tokens: [string, number][];
  hook_times: [string, number][];
}

interface Erasure {
  digest: string;
  erased: Memory[];
  shortened: { memory: Memory; sentences: string[] }[];
}

interface PastAction {
  id: number;
  at: string;
  by: string;
  has_erased: boolean;
  is_undoable: boolean;
  changes: { memory: Memory; change: string; before: { status?: Status } | null }[];
}

interface Done {
  action: number | null;
  saved: Memory | null;
  was_known: boolean;
  clashes: Memory[];
  archived: Memory[];
  restored: Memory[];
}

interface Answers {
  overview: Overview;
  tags: string[];
  list: Listing;
  details: Details;
  rules: Rules;
  review: Finding[];
  checkup: Finding[];
  timeline: { entries: Told[]; has_more: boolean };
  conversations: { conversations: Glance[]; has_more: boolean };
  conversation: Conversation;
  why: Explanation | { not_searched: NotSearched };
  trends: Trends;
  changes: PastAction[];
  erasure: Erasure;
  act: Done;
}

/** One change, as `Action` in src/ui/actions.rs. */
type Action = { do: string } & Record<string, unknown>;

// The page's own. Words are functions, so that they follow the language.

type Child = import("./vendor/preact.js").ComponentChildren;

interface Deed {
  words: () => string;
  at: string;
  /** Its id in the store's history, if it has one. */
  action: number | null;
  /** False if the user thought better of it. */
  takeBack: () => Promise<boolean>;
}

interface Message {
  words: () => string;
  deed?: Deed;
  isProblem?: boolean;
}

interface Question {
  erasure: Erasure;
  isEdit: boolean;
  answer: (isAgreed: boolean) => void;
}
