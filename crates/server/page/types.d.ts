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
}

/** Rendered Markdown: a text, or an element. */
type Tree = string | { tag: string; href?: string; children: Tree[] };

interface Rendered {
  memory: Memory;
  passages: { side: "user" | "claude" | null; tree: Tree[] }[];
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
  next: [number, number] | null;
}

interface Details {
  own: Rendered;
  history: Memory[];
  conversation: Rendered[];
  is_outdated: boolean;
}

interface Brief {
  text: string;
  tokens: number;
  budget: number;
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
  at: string;
  event: "prompt" | "session_start" | "subagent" | "file" | "error";
  prompt: string | null;
  tokens: number;
  memories: { memory: Memory; is_outdated: boolean }[];
}

interface Candidate {
  memory: Memory;
  score: Record<"total" | "meaning" | "words" | "context" | "time", number>;
  gate: { passes: boolean; reason: { by: string; value?: number | number[] } };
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
  erased: Memory[];
  shortened: { memory: Memory; sentences: string[] }[];
}

interface Answers {
  overview: Overview;
  tags: string[];
  list: Listing;
  details: Details;
  brief: Brief;
  review: Finding[];
  checkup: Finding[];
  told: Told[];
  why: Explanation;
  trends: Trends;
  add: { outcome: string; clashes: number };
  erasure: Erasure;
  act: null;
}

/** One change, as `Action` in src/ui/actions.rs. */
type Action = { do: string } & Record<string, unknown>;

interface View {
  element: HTMLElement;
  /** Fetches and draws it, again after each change. */
  load(): Promise<void>;
}
