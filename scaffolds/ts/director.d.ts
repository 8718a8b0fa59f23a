declare module 'director:projection/ledger@1.1.0' {
  /**
   * The projects that this run may read, sorted. Querying any other aborts the run.
   */
  export function projects(): Array<string>;
  /**
   * The project's charter, as Markdown. It is masked and escaped like the body of an entry.
   */
  export function charter(project: string): string | undefined;
  /**
   * A page of entries in id order, starting after the id `after`. Pass the last id of one page
   * to get the next; an empty page is the end. Page sizes vary.
   */
  export function entries(project: string, filter: Filter, after: string | undefined): Array<Entry>;
  /**
   * The number of matching entries, computed without reading them.
   */
  export function count(project: string, filter: Filter): number;
  /**
   * The entry whose full id is `id`.
   */
  export function find(project: string, id: string): Entry | undefined;
  /**
   * The shortest unambiguous prefix of `id`, of at least 10 characters. Commands accept it as an id.
   */
  export function shortId(project: string, id: string): string;
  /**
   * Unacknowledged mail and answers in id order: those for the request's workstreams, or all
   * of the project's if `request.workstreams` is empty.
   */
  export function mail(project: string): Array<Entry>;
  /**
   * The active decisions that are pinned, in id order. Since 1.1.
   */
  export function pinned(project: string): Array<Entry>;
  /**
   * The resume points of the request's workstreams, in id order. Since 1.1.
   */
  export function ownResumePoints(project: string): Array<Entry>;
  /**
   * The number of matching entries in each area, largest first, for at most `limit` areas.
   * Entries whose id is in `excluded` are not counted. Since 1.1.
   */
  export function countByArea(project: string, filter: Filter, excluded: Array<string>, limit: number): Array<[string | undefined, number]>;
  /**
   * The events that a hook has selected for a running session or a subagent, most relevant
   * first. Empty in any other run. Since 1.1.
   */
  export function recalled(project: string): Array<Entry>;
  /**
   * The best `limit` entries for `query` that match `filter`, at most 256, ranked as by
   * `director search`. `query` is text, without syntax. With `paths`, which are relative to the
   * repo's root, only entries about those files or directories match, and `query` may be
   * empty. `newest-first` is ignored. Since 1.1.
   */
  export function search(project: string, query: string, paths: Array<string>, filter: Filter, limit: number): Array<Entry>;
  /**
   * The project's short name, in any script. Commands accept it in place of the key, unless
   * another project has it too. Since 1.1.
   */
  export function projectName(project: string): string;
  /**
   * The branch of a workstream of the projects that this run may read, if known. Since 1.1.
   */
  export function branch(workstream: string): string | undefined;
  /**
   * The project's status, as shown on the board.
   */
  export function standing(project: string): Direction;
  /**
   * The workstreams of the projects that this run may read, sorted by id.
   */
  export function workstreams(): Array<Workstream>;
  /**
   * Stores `text` for the error message if this run fails. Call it from a panic handler.
   */
  export function explain(text: string): void;
  /**
   * The parameters of one run.
   */
  export interface Request {
    /**
     * The only project that this run may read. Without one, the run covers the hub.
     */
    project?: string,
    /**
     * The caller's workstream, followed by its aliases. May be empty.
     */
    workstreams: Array<string>,
    /**
     * The maximum size of the output, in UTF-8 bytes. Set at session start.
     */
    budget?: number,
    /**
     * Settings from `config.toml` and `--set`, and the manifest's defaults, sorted by name.
     */
    options: Array<[string, string]>,
    /**
     * The time of the run, in Unix seconds.
     */
    now: number,
  }
  /**
   * One event and its lifecycle. In every string, each control character other than line
   * feed and tab has been replaced by a space, so all fields are safe to print. Credentials are
   * masked. Text that imitates `[author:human]`, `[risk:escalate]` or an agent client's tag has
   * a character reference in place of its `:` or `<`. If the request has a `budget`, each line
   * after the first that does not start with a letter is indented by four spaces.
   */
  export interface Entry {
    /**
     * A ULID. Events are ordered by id.
     */
    id: string,
    /**
     * `decision`, `open-item`, `handoff` or `note`.
     */
    kind: string,
    workstream: string,
    area?: string,
    /**
     * `low` or `escalate`. An open item with `escalate` is an escalation to the user.
     */
    risk?: string,
    /**
     * The RFC 3339 timestamp as stored in the log, for display.
     */
    ts: string,
    /**
     * `ts` in Unix seconds, or the time in the id if `ts` is invalid.
     */
    time: number,
    body: string,
    refs: Array<string>,
    /**
     * A decision is `active`, `superseded` or `promoted`. An open item is `open`, `closed` or
     * `resolution-marker`. A handoff is `resumable`, `superseded` or `concluded`. A note is
     * `recorded`. Any kind can also be `retracted`, or `superseded` by an amended version.
     */
    lifecycle: string,
    /**
     * The id of the event that closed, superseded, promoted or concluded this one.
     */
    retiredBy?: string,
    /**
     * Every other field, such as `promoted_to`, with its value as JSON text. `author` is
     * `"human"` on the human's answer.
     */
    extra: Array<[string, string]>,
  }
  /**
   * Selects entries. An unset field matches everything.
   */
  export interface Filter {
    kind?: string,
    /**
     * `open`, `active` and `resumable` scan only the live state, not the history.
     */
    lifecycle?: string,
    /**
     * Only entries whose risk is `escalate`.
     */
    escalated: boolean,
    newestFirst: boolean,
  }
  /**
   * One workstream of the fleet.
   */
  export interface Workstream {
    id: string,
    /**
     * The project key. Empty if the project is unknown.
     */
    project: string,
    /**
     * `active`, `idle`, `dormant`, `gone` or `merged`.
     */
    state: string,
    /**
     * The number of live sessions.
     */
    sessions: number,
    /**
     * Seconds since the last activity.
     */
    age: number,
    openItems: number,
    /**
     * The machine that was last active, once the hub is synced with another.
     */
    machine?: string,
    /**
     * Earlier ids, whose events belong to this workstream.
     */
    aliases: Array<string>,
  }
  /**
   * A project's status, derived from its newest handoffs.
   */
  export interface Direction {
    stage?: string,
    nextAction?: string,
    /**
     * The time of the handoff with `next-action`, or else of the last one, in Unix seconds.
     */
    updated?: number,
    /**
     * The number of open escalations.
     */
    needsYou: number,
    /**
     * The number of commits since the last handoff if that is over seven days old, or else 0.
     */
    staleCommits: number,
  }
}
declare module 'director:projection/plugin@1.1.0' {
  /**
   * The request's options, with the types that the plugin's manifest declares. If it declares
   * none, each is `text`.
   */
  export function typedOptions(): Array<[string, OptionValue]>;
  /**
   * A template's source or, with `path`, that of a file that it includes. A component has neither.
   */
  export function templateSource(path: string | undefined): string | undefined;
  export type OptionValue = OptionValueBoolean | OptionValueInteger | OptionValueFloat | OptionValueText;
  export interface OptionValueBoolean {
    tag: 'boolean',
    val: boolean,
  }
  export interface OptionValueInteger {
    tag: 'integer',
    val: bigint,
  }
  export interface OptionValueFloat {
    tag: 'float',
    val: number,
  }
  export interface OptionValueText {
    tag: 'text',
    val: string,
  }
}
/// <reference path="./director-projection-ledger.d.ts" />
declare module 'director:projection/queries@1.1.0' {
  export function countMatches(project: string, query: Query): number;
  /**
   * At most `limit` matches in id order, from `offset` on. There may be fewer, but at least one
   * if any remains.
   */
  export function readMatches(project: string, query: Query, offset: number, limit: number): Array<Entry>;
  export type Entry = import('director:projection/ledger@1.1.0').Entry;
  export type Filter = import('director:projection/ledger@1.1.0').Filter;
  /**
   * Selects the entries that match every field that is set.
   */
  export interface Query {
    filter: Filter,
    /**
     * Inclusive bounds on an entry's `time`. The cost depends only on the entries between them.
     */
    since?: number,
    until?: number,
    /**
     * Ignores case.
     */
    area?: string,
    /**
     * A workstream's id. Its aliases match too.
     */
    workstream?: string,
    /**
     * A file or directory that the entry is about, relative to the repo's root.
     */
    path?: string,
    /**
     * Literal text, in any case, as for `director log --grep`.
     */
    text?: string,
    /**
     * The id of an event that the entry references, cites, retires, answers, acknowledges or redacts.
     */
    references?: string,
  }
}
declare module 'director:projection/session@1.1.0' {
  export function facts(): Array<Fact>;
  /**
   * A view ignores a fact whose name it does not know. Values are escaped like an entry's body.
   */
  export interface Fact {
    /**
     * - `protocol`: the instructions for keeping the ledger, as Markdown.
     * - `part`: `2` if the run must return only what the first part had no room for. Such a
     *   run gets only this fact, `protocol` and the facts about the charter.
     * - `charter-error`: why the charter cannot be read.
     * - `charter-unwritten`: the charter is missing, or is the unedited template.
     * - `stage`: the project's stage.
     * - `next-action`, `machine`, `commits-since`: a resume point's next action, its machine
     *   if that is another, and the number of commits that HEAD has gained since.
     * - `merged-resume-point`: `subject` belongs to another workstream, which is merged.
     * - `unmerged-resume-point-count`, `unmerged-resume-point`: if any is merged, the number of other
     *   workstreams' resume points that are not, and the newest 32 of them, newest first.
     * - `gone-workstream`: the number of open items of `subject`, whose branch is deleted.
     * - `unrecorded-commits`: the number of commits, up to the commit `subject`, that the previous
     *   session made without recording anything.
     * - `concurrent-sessions`: the number of other live sessions on the workstream.
     * - `skipped-lines`: the number of lines of the log that are not events.
     * - `project-archived`: present if the project is archived.
     * - `replacement-error`: why the plugin that replaces `session` was not used.
     * - `binary-path`: director's path, quoted for a shell, if it is not on `PATH`.
     * 
     * In other runs:
     * - `occasion`: `subagent-start` if `recall` renders for a subagent.
     * - `cutoff-time`: `open-items` lists only the items before this time, in Unix seconds.
     * - `risk`: `open-items` lists only escalations if this is `escalate`, and none if it is `low`.
     * - `layout`: `detailed` if `open-items` prints each item's project, age and line breaks.
     * - `period-start`: `brief` summarizes the period from this time, in Unix seconds.
     * - `period-decided`, `period-finished`, `period-opened`, `period-waiting`: the event `subject`
     *   belongs to that section of the summary. The value is its project's key.
     * - `triage-project`: the host has examined the project `subject` for stale events. The value
     *   is empty, or says why the files of its decisions were not checked.
     * - `triage-finding`: the live event `subject` is probably stale. The value has five lines: the
     *   project's key; `duplicate`, `ended-branch`, `renamed-files` or `missing-files`; the id of
     *   the similar event, or nothing; the evidence; the shell command that corrects it.
     * - `triage-limit`: the number of findings to list for each reason, or `0` for all.
     * - `brief-section`: what a plugin has rendered for the project `subject` in the hub's brief.
     * - `since`, `until`, `unlimited`: the bounds of `report` in Unix seconds, and its `--all`.
     * - `daily-activity`: for a built-in page, a line of numbers for each local day on which the
     *   project `subject` has events: days since 1970; events; decisions; items opened; items
     *   closed; the most items open when one opened; that day's decisions, items and handoffs,
     *   each as live and retired; notes. Such a page also gets the project's `skipped-lines`.
     */
    name: string,
    /**
     * The id of the event, workstream or commit that the fact is about.
     */
    subject?: string,
    value: string,
  }
}
declare module 'director:projection/time@1.1.0' {
  /**
   * The seconds by which local time is ahead of UTC at `time`.
   */
  export function utcOffset(time: number): number;
  /**
   * Formats `time` as local time, with a `strftime` format.
   *
   * @throws {Error & { payload: string }} The error of the result, as the `payload` of the thrown error.
   */
  export function formatTime(time: number, format: string): string;
  /**
   * The first and the last second that `text` covers, as `director log --since` reads it at `now`.
   *
   * @throws {Error & { payload: string }} The error of the result, as the `payload` of the thrown error.
   */
  export function parseTime(text: string, now: number): [number, number];
}
declare module 'director:projection/views@1.1.0' {
  /**
   * Whether a plugin replaces the built-in view `name`, as one can `render`.
   */
  export function isReplaced(name: string): boolean;
  /**
   * The output of the built-in view or installed plugin `name`, or the reason why it failed.
   * Only the run that starts a session gets the replacement of a built-in view.
   * 
   * The view shares this run's fuel and deadline and, without `project`, its scope. The output
   * has at most `budget` bytes. A view that is already running is refused.
   *
   * @throws {Error & { payload: string }} The error of the result, as the `payload` of the thrown error.
   */
  export function renderView(name: string, project: string | undefined, budget: number | undefined, options: Array<[string, string]>): string;
}
