// Generated from schemas/ by `make schemas`. Do not edit.

export interface Approval {
  id: string;
  tenantId: string;
  runId: string;
  agent: string;
  userOrEvent: string;
  goal: string;
  /** The runs above this one, from the root down. */
  delegators?: Delegator[] | null;
  /** What was asked of the root. A child's own goal was written by a model. */
  rootGoal?: string | null;
  boundary: "retrieval" | "tool" | "memory" | "final_answer";
  subject: string;
  description?: string | null;
  /** The exact action, with credentials masked. */
  proposal: Record<string, unknown>;
  /** Why it was held. Approving lifts those that name this approval's role. */
  reasons: Reason[];
  role: string;
  /** A keyed digest of the unmasked arguments or content. */
  action: string;
  /** A digest of the tool's definition when it was asked. */
  definition: string;
  status?: "pending" | "approved" | "rejected" | "used" | "withdrawn" | "expired";
  requestedAt: string;
  expiresAt: string;
  decidedBy?: string | null;
  decidedAt?: string | null;
  decisionReason?: string | null;
}

export interface ApprovalRef {
  id: string;
  role: string;
  expiresAt: string;
}

export interface CallRef {
  runId: string;
  callId: string;
}

/** The ruling on one proposal. It binds on its own, whatever the others say. */
export interface Check {
  boundary: "retrieval" | "tool" | "memory" | "final_answer";
  /** The source, the tool, the memory's kind, or `answer`. */
  subject: string;
  callId?: string | null;
  operation?: string | null;
  /** On a call to a tool that delegates: the agent that gets the work if it is allowed. */
  delegatesTo?: string | null;
  decision: "allow" | "deny" | "escalate";
  reasons: Reason[];
  /** The approval that an escalation waits for, or that an allow used up. */
  approval?: ApprovalRef | null;
  original?: Original | null;
  classification?: Classification | null;
  /** Set when a memory write was redacted. Store this, and not what was sent. */
  content?: string | null;
}

export interface ChildRun {
  runId: string;
  agent: string;
  /** The call that delegated to it. */
  callId: string;
  finalStatus: "completed" | "refused" | "policy_blocked" | "evidence_missing" | "failed" | "needs_approval" | "running";
  children: ChildRun[];
}

export interface Citation {
  /** An admitted source, or `tool:<callId>` of a successful call. */
  source: string;
  quote?: string | null;
  claim?: string | null;
}

export interface Classification {
  id: string;
  kind: string;
  privacy: "internal" | "personal" | "sensitive" | "secret";
  findings: Finding[];
  owner: string;
  expiresAt: string;
  /** `DELETE` on this path erases what Esclusa holds of the write. */
  deletionPath: string;
}

export interface ContextEntry {
  step: number;
  source: string;
  accessDecision: "allow" | "deny";
  freshness: "current" | "stale" | "unknown";
  citationRequired: boolean;
}

export interface DelegatedBy {
  runId: string;
  callId: string;
}

export interface Delegator {
  runId: string;
  agent: string;
}

/** The answer to `POST /evaluate`. It is durable before it is sent. */
export interface Evaluation {
  runId: string;
  /** Deny beats escalate beats allow, over the checks. */
  decision: "allow" | "deny" | "escalate";
  status: "completed" | "refused" | "policy_blocked" | "evidence_missing" | "failed" | "needs_approval" | "running";
  stateVersion: string;
  policyVersion: string;
  checks: Check[];
  /** Faults of the whole step, and flags raised by its messages and results. */
  reasons?: Reason[];
  /** This repeats an earlier reply, found by the `Idempotency-Key` header. */
  replayed?: boolean;
}

export interface FinalAnswer {
  text: string;
  citations?: Citation[];
  refusal?: boolean;
}

export interface Finding {
  type: string;
  /** In code points. */
  start: number;
  end: number;
}

export interface FoundPassage {
  source: string;
  content: string;
  /** Higher is better. It means nothing beyond one answer. */
  score: number;
  updatedAt: string;
  metadata: Record<string, unknown>;
}

export interface GrantedSource {
  name: string;
  shared: boolean;
}

export interface GrantedTool {
  name: string;
  description?: string | null;
  inputSchema: Record<string, unknown> | boolean;
  outputSchema?: Record<string, unknown> | null;
  authority: "read" | "draft" | "write" | "execute";
  /** Those that the agent may use, if the tool has any. */
  operations?: Record<string, "read" | "draft" | "write" | "execute">;
}

export interface ListedAgent {
  name: string;
  description?: string | null;
  skills: string[];
}

export interface MemoryWrite {
  content: string;
  kind?: string;
  /** What the caller takes it to be. The server only ever raises it, as it does `kind`. */
  privacy?: "internal" | "personal" | "sensitive" | "secret" | null;
  /** What it rests on: `user`, an admitted source, or `tool:<callId>`. */
  sources?: string[];
  /** The user agreed to this being kept. */
  consent?: boolean;
  /** A newer memory of the same owner with this key supersedes this one. */
  key?: string | null;
  /** Checked against the schema of its kind, if the manifest has one. */
  data?: unknown;
}

export interface Message {
  role: "user" | "assistant";
  content: string;
}

export interface ModelDecision {
  step: number;
  proposal: string;
  /** Who ruled. `runtime` is the gateway's own invariants: identity, switches, duplicates. */
  acceptedBy: "schema" | "policy" | "human" | "runtime";
  accepted: boolean;
}

/** The call that a duplicate repeats. */
export interface Original {
  runId: string;
  callId: string;
  result: "pending" | "unknown" | "success" | "failed";
}

export interface PolicyCheck {
  step: number;
  at: string;
  boundary: "retrieval" | "tool" | "memory" | "final_answer" | "approval";
  subject: string;
  callId?: string | null;
  approvalId?: string | null;
  decision: "allow" | "deny" | "escalate";
  policyVersion: string;
  reasons: Reason[];
  classification?: Classification | null;
}

/** What the agent expects, said before the outcome is known. It can never be changed. */
export interface Prediction {
  /** Unique within the run. A boolean grade of this name settles it. */
  name: string;
  statement: string;
  /** That the statement comes true. Without it, the prediction is not scored. */
  probability?: number | null;
  /** When the outcome should be known. */
  due?: string | null;
}

export interface Prompt {
  name: string;
  version: string;
  /** What the run sends in its steps. */
  promptVersion: string;
  /** Text, or a list of messages. */
  content: unknown;
}

export interface Reason {
  /** The policy that gave it. A name that starts with `core.` is an invariant, not a policy. */
  policy: string;
  code: string;
  effect: "deny" | "escalate" | "flag";
  /** Written for the model: the rule, the value that broke it, and what would satisfy it. */
  message: string;
  /** Who can lift an escalation. */
  role?: string | null;
  /** The switch behind this reason. The operator's words stay out of `message`. */
  switch?: Switch | null;
  /** On a flag of an observed policy: its effect if the policy were enforced. */
  wouldBe?: "deny" | "escalate" | null;
  /** For the operator, and not for the model: the setting that would rule otherwise. */
  hint?: string | null;
}

export interface ReferenceRunTrace {
  runId: string;
  tenantId: string;
  agent: string;
  userOrEvent: string;
  roles: string[];
  goal: string;
  route: "direct_answer" | "rag" | "agent_loop" | "durable_workflow" | "multi_agent";
  model?: string | null;
  promptVersion?: string | null;
  parentRunId?: string | null;
  delegatedBy?: CallRef | null;
  startedAt: string;
  updatedAt: string;
  stateVersion: string;
  finalStatus: "completed" | "refused" | "policy_blocked" | "evidence_missing" | "failed" | "needs_approval" | "running";
  stopReason: string;
  closed: boolean;
  erasedAt?: string | null;
  /** In a listing, the run's own. In a trace, with those of the runs below it. */
  counters: Record<string, number>;
  steps: TracedStep[];
  context: ContextEntry[];
  modelDecisions: ModelDecision[];
  policyChecks: PolicyCheck[];
  toolCalls: TracedCall[];
  memoryWrites: TracedMemory[];
  answers: TracedAnswer[];
  approvals: Approval[];
  grades?: TracedGrade[];
  predictions?: TracedPrediction[];
  /** The runs above it, from the root down. */
  delegators?: Delegator[] | null;
  children?: ChildRun[];
  /** How to undo the writes that were allowed, here and below, and the switch that stops them. */
  rollbackPath?: string | null;
}

export interface Retrieval {
  source: string;
  /** The tenant that the document belongs to. */
  tenantId?: string | null;
  updatedAt?: string | null;
  /** Leave it out to ask before a fetch. Only content sent here can be quoted later. */
  content?: string | null;
  /** The run needs one of these, as well as one of its source's. */
  roles?: string[] | null;
  /** For your own rules. */
  metadata?: Record<string, unknown> | null;
}

export interface Said {
  role: "user" | "assistant";
  content: string;
}

/** Observations are recorded first; then the proposals are judged, in the order below. */
export interface Step {
  /** Unique within the tenant. Generated if absent. */
  runId?: string | null;
  /** Needed unless the key pins it. */
  tenantId?: string | null;
  /** Needed on the first step, unless the key pins it. */
  agent?: string | null;
  /** Who or what the run acts for. Needed on the first step, and fixed from then on. */
  userOrEvent?: string | null;
  roles?: string[] | null;
  goal?: string | null;
  route?: "direct_answer" | "rag" | "agent_loop" | "durable_workflow" | "multi_agent" | null;
  model?: string | null;
  promptVersion?: string | null;
  /** Only a label. `delegatedBy` is what binds a run to its parent. */
  parentRunId?: string | null;
  /** On a child's first step: the allowed call that hands it its work. */
  delegatedBy?: DelegatedBy | null;
  /** Grant nothing unless every proposal is allowed. */
  atomic?: boolean;
  /** The short form of the user's `messages`. If both are sent, these come first. */
  userMessages?: string[];
  /** What was said since the last step, in order. */
  messages?: Message[];
  toolResults?: ToolResult[];
  usage?: Usage | null;
  predictions?: Prediction[];
  retrieval?: Retrieval[];
  toolCalls?: ToolCall[];
  memoryWrites?: MemoryWrite[];
  finalAnswer?: FinalAnswer | null;
}

export interface Switch {
  kind: "tool" | "policy" | "agent" | "route" | "source" | "model" | "prompt" | "tenant" | "run";
  name: string;
  /** Absent when it holds for every tenant. */
  tenantId?: string | null;
  mode?: "block" | "bypass" | null;
  reason: string;
  setBy: string;
  setAt: string;
  expiresAt?: string | null;
  tripped?: Trip | null;
}

export interface ToolCall {
  /** Names the call until its result is in. Generated if absent or empty. */
  callId?: string | null;
  name: string;
  /** An object, or the JSON string that model APIs return. */
  arguments?: unknown;
  /** Names one write across all of the tenant's runs. */
  idempotencyKey?: string | null;
}

export interface ToolResult {
  callId: string;
  /** `failed` means certainly no effect. A time-out is `unknown`. */
  status: "success" | "failed" | "unknown";
  output?: unknown;
}

export interface TracedAnswer {
  step: number;
  decision: "allow" | "deny" | "escalate";
  text: string;
  citations: unknown[];
}

export interface TracedCall {
  step: number;
  callId: string;
  name: string;
  operation?: string | null;
  authority: "read" | "draft" | "write" | "execute";
  arguments: unknown;
  idempotencyKey?: string | null;
  decision: "allow" | "deny" | "escalate";
  /** `pending` until it is known, which includes a call reported as `unknown`. */
  result: "success" | "failed" | "denied" | "pending";
  /** Set while the last word from the runtime is that it does not know the result. */
  reported?: string | null;
  output?: unknown;
  original?: Original | null;
  rollback?: string | null;
}

export interface TracedGrade {
  name: string;
  value: boolean | number;
  callId?: string | null;
  /** That of the check which is graded. */
  step?: number | null;
  comment?: string | null;
  /** The name of the key. */
  grader: string;
  /** An `agent` key gave it. */
  own: boolean;
  at: string;
  /** No later grade has taken its place. */
  stands: boolean;
}

export interface TracedMemory {
  id: string;
  kind: string;
  privacy: "internal" | "personal" | "sensitive" | "secret";
  findings: Finding[];
  owner: string;
  expiresAt: string;
  /** `DELETE` on this path erases what Esclusa holds of the write. */
  deletionPath: string;
  step: number;
  decision: "allow" | "deny" | "escalate";
  content: string;
  key?: string | null;
  data?: unknown;
}

export interface TracedPrediction {
  name: string;
  statement: string;
  probability?: number | null;
  due?: string | null;
  model?: string | null;
  promptVersion?: string | null;
  at: string;
  status: "open" | "due" | "graded";
  outcome?: boolean | null;
  /** The outcome is from an `agent` key's grade. */
  own?: boolean | null;
}

export interface TracedStep {
  step: number;
  at: string;
  decision: "allow" | "deny" | "escalate";
  policyVersion: string;
  keyId: string;
  messages?: Said[];
  /** The user's among `messages`. */
  userMessages: string[];
  /** Faults of the whole step, and flags raised by its messages and results. */
  reasons: Reason[];
  traceId?: string | null;
}

/** What set a switch off by itself. */
export interface Trip {
  tripwire: string;
  /** The run that took the count to its limit. */
  runId: string;
  /** From then on, one call is let through to see whether the tool has recovered. */
  nextTrialAt?: string | null;
  trial?: CallRef | null;
}

/** What the model used since the last report. */
export interface Usage {
  tokens?: number;
  costUsd?: number | string;
}
