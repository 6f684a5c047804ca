export type { Abortable, ClientOptions } from "./connection.ts";
export {
  ApprovalPending,
  Denied,
  EsclusaError,
  NoEffect,
  NotAllowed,
  Refused,
  Unreachable,
} from "./errors.ts";
export { Esclusa } from "./esclusa.ts";
export type * from "./options.ts";
export type { Run } from "./run.ts";
export type {
  Check,
  Citation,
  DelegatedBy,
  Evaluation,
  FoundPassage as Passage,
  GrantedSource,
  GrantedTool,
  ListedAgent,
  Reason,
  ReferenceRunTrace as Trace,
  Step,
  Usage,
} from "./wire.ts";
