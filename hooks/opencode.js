// @ts-check
// Written by `director install`. Forwards the events of OpenCode 1 or 2 to director's hooks.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { isMainThread } from "node:worker_threads";

const BINARY_LINK_PATH = "@LINK@";
const HOOK_TIMEOUT_MS = 20_000;
// OpenCode 2's service outlives its clients, and does not report that one has exited.
const SESSION_IDLE_TIMEOUT_MS = 30 * 60_000;
// Only the TUI runs its plugins in a worker. Under `run` or `serve`, a script may read the turn's last message.
const IS_INTERACTIVE = !isMainThread;

/**
 * @typedef {{ systemMessage?: string, reason?: string, hookSpecificOutput?: { additionalContext?: string } }} HookResponse
 * @typedef {{ sessionID?: string }} SessionInput
 * @typedef {SessionInput & { tool?: string, args?: unknown }} ToolCallInput
 * @typedef {{ id: string, type: string, text?: string, synthetic?: boolean, sessionID: string, messageID: string }} MessagePart
 * @typedef {{ id?: string, parentID?: string, sessionID?: string, tokens?: TokenUsage }} EventInfo
 * @typedef {{ input: number, cache: { read: number, write: number } }} TokenUsage
 * @typedef {{ type: string, properties?: SessionInput & { info?: EventInfo } }} BusEvent
 * @typedef {{ finish?: string, error?: unknown, agent?: string, providerID?: string, modelID?: string, variant?: string }} MessageInfo
 * @typedef {{ info: MessageInfo, parts: MessagePart[] }} Message
 * @typedef {{ messages(request: object): Promise<{ data?: Message[] }>, promptAsync(request: object): Promise<unknown> }} SessionApi
 * @typedef {{ tui?: { showToast(toast: object): Promise<unknown> }, session?: SessionApi }} Client
 */

/**
 * The parts of OpenCode 2's plugin interface that are used.
 * @typedef {{ sessionID: string }} SessionEvent
 * @typedef {SessionEvent & { system: object[] }} RequestEvent
 * @typedef {SessionEvent & { prompt: { text: string } }} PromptEvent
 * @typedef {SessionEvent & { tool: string, input?: { command?: string }, codemode?: boolean, result?: { content?: string | object[] } }} ToolEvent
 * @typedef {{ command: string, env: Record<string, string | undefined> }} ShellEvent
 * @typedef {{ type: string, data: SessionEvent & { tokens?: TokenUsage } }} ServerEvent
 * @typedef {{ content?: { type: string, text?: string }[] }} StoredMessage
 * @typedef {{ hook<Event>(name: string, callback: (event: Event) => unknown): Promise<unknown> }} HookRegistry
 * @typedef {{ get(request: SessionEvent): Promise<{ parentID?: string }>, context(request: SessionEvent): Promise<StoredMessage[]> }} SessionReader
 * @typedef {{ synthetic(request: SessionEvent & { text: string, resume: boolean }): Promise<unknown> }} SessionWriter
 * @typedef {{ subscribe(options: { signal: AbortSignal }): AsyncIterable<ServerEvent> }} EventSource
 * @typedef {{ location: { directory: string }, session: HookRegistry & SessionReader & SessionWriter, tool: HookRegistry, shell: HookRegistry, event: EventSource }} PluginContext
 */

function findBinary() {
  if (existsSync(BINARY_LINK_PATH)) {
    return BINARY_LINK_PATH;
  }
  return process.env.DIRECTOR_BIN || "director";
}

/**
 * A failed hook yields an empty response, so that the session continues. `director doctor` reports the cause.
 * @param {string} hookName
 * @param {object} payload
 * @returns {Promise<HookResponse>}
 */
function runHook(hookName, payload) {
  return new Promise((resolve) => {
    const child = execFile(findBinary(), ["_hook", hookName], { timeout: HOOK_TIMEOUT_MS }, (_error, stdout) => {
      try {
        resolve(JSON.parse(stdout));
      } catch {
        resolve({});
      }
    });
    child.stdin?.on("error", () => resolve({}));
    child.stdin?.end(JSON.stringify(payload));
  });
}

/**
 * Joins the two parts of a session's context, of which the second is usually empty.
 * @param {object} payload
 * @returns {Promise<HookResponse>}
 */
async function runSessionStartHooks(payload) {
  const responses = await Promise.all([runHook("sessionstart", payload), runHook("sessionstartoverflow", payload)]);
  const parts = responses.map((response) => response.hookSpecificOutput?.additionalContext);
  return { ...responses[0], hookSpecificOutput: { additionalContext: parts.filter(Boolean).join("\n") } };
}

/** Runs the hooks, and keeps the state of each session. Independent of OpenCode's version. */
class SessionTracker {
  /** @type {Map<string, Promise<HookResponse>>} Cached by session id, so that the prompt cache stays valid. */
  #startResponses = new Map();
  /** @type {Map<string, Promise<HookResponse>>} As `#startResponses`, for subagents. */
  #subagentResponses = new Map();
  /** @type {Map<string, string>} Maps a subagent's session id to its parent's. */
  #parentIds = new Map();
  /** @type {Map<string, number>} */
  #contextTokenCounts = new Map();
  /** @type {Map<string, Promise<unknown>>} The last run of the stop hook in each session. */
  #turnEnds = new Map();
  #directory;
  #showMessage;

  /**
   * @param {string} directory
   * @param {(message: string) => Promise<void>} [showMessage]
   */
  constructor(directory, showMessage) {
    this.#directory = directory;
    this.#showMessage = showMessage;
  }

  /**
   * @param {string} sessionId
   * @param {string} parentId
   */
  setParentId(sessionId, parentId) {
    this.#parentIds.set(sessionId, parentId);
  }

  /**
   * @param {string} sessionId
   * @param {TokenUsage} usage
   */
  setTokenUsage(sessionId, { input, cache }) {
    this.#contextTokenCounts.set(sessionId, input + cache.read + cache.write);
  }

  /**
   * Returns whether `sessionId` is a top-level session whose start hook has run.
   * @param {string} sessionId
   */
  isStarted(sessionId) {
    return this.#startResponses.has(sessionId);
  }

  /**
   * A subagent's activity is attributed to its top-level session.
   * @param {string} sessionId
   * @returns {string}
   */
  findRootSessionId(sessionId) {
    const parentId = this.#parentIds.get(sessionId);
    if (parentId === undefined) {
      return sessionId;
    }
    return this.findRootSessionId(parentId);
  }

  /** @param {string} sessionId */
  async getSessionContext(sessionId) {
    const response = await this.#getStartResponse(sessionId);
    return response?.hookSpecificOutput?.additionalContext;
  }

  /**
   * @param {string} sessionId
   * @param {string} prompt
   */
  async getPromptContext(sessionId, prompt) {
    // The first prompt precedes the first request, and must not push what the start context has.
    await this.#getStartResponse(sessionId);
    const response = await runHook("userpromptsubmit", { ...this.#describeAgent(sessionId), prompt });
    return response.hookSpecificOutput?.additionalContext;
  }

  /**
   * @param {string} sessionId
   * @param {string | undefined} toolName
   * @param {unknown} toolInput
   */
  async getToolContext(sessionId, toolName, toolInput) {
    const response = await runHook("posttooluse", {
      ...this.#describeAgent(sessionId),
      tool_name: toolName,
      tool_input: toolInput,
      context_tokens: this.#contextTokenCounts.get(sessionId),
    });
    return response.hookSpecificOutput?.additionalContext;
  }

  /** @param {string} sessionId */
  async handleCompaction(sessionId) {
    if (this.#startResponses.has(sessionId)) {
      await this.#startSession(sessionId, "compact");
    } else if (this.#subagentResponses.has(sessionId)) {
      this.#startSubagent(sessionId, "compact");
    }
  }

  /**
   * @param {string} sessionId
   * @param {object} fields
   */
  runStopHook(sessionId, fields) {
    return runHook("stop", { ...this.#describeAgent(sessionId), ...fields });
  }

  /**
   * Makes the session's end wait for `turnEnd`.
   * @param {string} sessionId
   * @param {Promise<unknown>} turnEnd
   */
  async trackTurnEnd(sessionId, turnEnd) {
    this.#turnEnds.set(sessionId, turnEnd);
    await turnEnd;
  }

  /** @param {string} sessionId */
  async endSession(sessionId) {
    this.#subagentResponses.delete(sessionId);
    const wasStarted = this.#startResponses.delete(sessionId);
    if (wasStarted) {
      // A stop hook that finished later would register the session again.
      await this.#turnEnds.get(sessionId);
      this.#turnEnds.delete(sessionId);
      await runHook("sessionend", { session_id: sessionId, cwd: this.#directory });
    }
  }

  async endAllSessions() {
    const sessionIds = [...this.#startResponses.keys()];
    await Promise.all(sessionIds.map((sessionId) => this.endSession(sessionId)));
  }

  /**
   * Returns the payload fields that identify a session or a subagent.
   * @param {string} sessionId
   */
  #describeAgent(sessionId) {
    return {
      session_id: this.findRootSessionId(sessionId),
      agent_id: this.#parentIds.has(sessionId) ? sessionId : undefined,
      cwd: this.#directory,
    };
  }

  /**
   * Runs the start hook of the session or subagent, unless it has run.
   * @param {string} sessionId
   */
  async #getStartResponse(sessionId) {
    if (this.#parentIds.has(sessionId)) {
      if (!this.#subagentResponses.has(sessionId)) {
        this.#startSubagent(sessionId, "startup");
      }
      return this.#subagentResponses.get(sessionId);
    }
    if (!this.#startResponses.has(sessionId)) {
      await this.#startSession(sessionId, "startup");
    }
    return this.#startResponses.get(sessionId);
  }

  /**
   * @param {string} sessionId
   * @param {"startup" | "compact"} source
   */
  #startSubagent(sessionId, source) {
    this.#subagentResponses.set(sessionId, runHook("subagentstart", { ...this.#describeAgent(sessionId), source }));
  }

  /**
   * @param {string} sessionId
   * @param {"startup" | "compact"} source
   */
  async #startSession(sessionId, source) {
    const pendingResponse = runSessionStartHooks({ session_id: sessionId, cwd: this.#directory, source });
    // Cached before the await, so that concurrent requests share one hook run.
    this.#startResponses.set(sessionId, pendingResponse);
    const { systemMessage } = await pendingResponse;
    if (systemMessage) {
      // Not awaited, so that the TUI cannot delay the session.
      void this.#showMessage?.(systemMessage);
    }
  }
}

class Version1Plugin {
  /** @type {Set<string>} The sessions whose current turn was started by the stop hook. */
  #continuedSessionIds = new Set();
  #tracker;
  #client;

  /**
   * @param {string} directory
   * @param {Client | undefined} client
   */
  constructor(directory, client) {
    this.#tracker = new SessionTracker(directory, this.#showToast.bind(this));
    this.#client = client;
  }

  createHooks() {
    return {
      event: this.#handleEvent.bind(this),
      "experimental.chat.system.transform": this.#appendSessionContext.bind(this),
      "chat.message": this.#appendPromptContext.bind(this),
      "tool.execute.after": this.#appendToolContext.bind(this),
      "shell.env": this.#exportSessionId.bind(this),
      dispose: () => this.#tracker.endAllSessions(),
    };
  }

  /** @param {{ event: BusEvent }} input */
  async #handleEvent({ event: { type, properties } }) {
    const info = properties?.info ?? {};
    const sessionId = properties?.sessionID;
    if (type === "session.created" && info.id && info.parentID) {
      this.#tracker.setParentId(info.id, info.parentID);
    } else if (type === "session.deleted" && info.id) {
      await this.#tracker.endSession(info.id);
    } else if (type === "session.compacted" && sessionId) {
      await this.#tracker.handleCompaction(sessionId);
    } else if (type === "session.idle" && sessionId && this.#tracker.isStarted(sessionId)) {
      await this.#tracker.trackTurnEnd(sessionId, this.#endTurn(sessionId));
    } else if (type === "message.updated" && info.sessionID && info.tokens?.input) {
      this.#tracker.setTokenUsage(info.sessionID, info.tokens);
    }
  }

  /**
   * @param {SessionInput} input
   * @param {{ system: string[] }} output
   */
  async #appendSessionContext({ sessionID: sessionId }, output) {
    if (!sessionId) {
      return;
    }
    const context = await this.#tracker.getSessionContext(sessionId);
    if (context) {
      output.system.push(context);
    }
  }

  /**
   * @param {SessionInput} input
   * @param {{ parts: MessagePart[] }} message
   */
  async #appendPromptContext({ sessionID: sessionId }, { parts }) {
    const lastPart = parts.at(-1);
    if (!sessionId || !lastPart) {
      return;
    }
    const typedParts = parts.filter((part) => part.type === "text" && !part.synthetic);
    const prompt = typedParts.map((part) => part.text).join("\n");
    const text = await this.#tracker.getPromptContext(sessionId, prompt);
    if (text) {
      // Parts are ordered by id.
      const id = `${lastPart.id}d`;
      parts.push({ id, sessionID: sessionId, messageID: lastPart.messageID, type: "text", text, synthetic: true });
    }
  }

  /**
   * @param {ToolCallInput} input
   * @param {{ output?: string, content?: object[] }} toolResult
   */
  async #appendToolContext({ sessionID: sessionId, tool, args }, toolResult) {
    if (!sessionId) {
      return;
    }
    const text = await this.#tracker.getToolContext(sessionId, tool, args);
    if (text && typeof toolResult.output === "string") {
      toolResult.output += `\n\n${text}`;
    } else if (text) {
      // The result of an MCP tool.
      toolResult.content?.push({ type: "text", text });
    }
  }

  /**
   * @param {SessionInput} input
   * @param {{ env: Record<string, string> }} output
   */
  async #exportSessionId({ sessionID: sessionId }, output) {
    if (sessionId) {
      output.env.DIRECTOR_SESSION_ID = this.#tracker.findRootSessionId(sessionId);
    }
  }

  /**
   * Runs the stop hook, and starts another turn if that returns a reminder or mail.
   * @param {string} sessionId
   */
  async #endTurn(sessionId) {
    const isContinuedTurn = this.#continuedSessionIds.delete(sessionId);
    const message = await this.#readLastMessage(sessionId);
    // After an interruption or a refused permission, the agent must stay idle.
    const isCompleted = message?.info.finish === "stop" && !message.info.error;
    const textParts = message?.parts.filter((part) => part.type === "text") ?? [];
    const { reason } = await this.#tracker.runStopHook(sessionId, {
      last_assistant_message: isCompleted ? textParts.map((part) => part.text).join("\n") : undefined,
      stop_hook_active: isContinuedTurn,
      interactive: IS_INTERACTIVE && isCompleted,
    });
    if (!reason || !isCompleted) {
      return;
    }
    // Without these, the turn would leave the plan agent, or change the model.
    const { agent, providerID, modelID, variant } = message.info;
    const parts = [{ type: "text", text: reason, synthetic: true }];
    this.#continuedSessionIds.add(sessionId);
    try {
      const body = { agent, model: { providerID, modelID }, variant, parts };
      await this.#client?.session?.promptAsync({ path: { id: sessionId }, body });
    } catch {
      // OpenCode is exiting. The next session gets the mail at its start.
      this.#continuedSessionIds.delete(sessionId);
    }
  }

  /** @param {string} sessionId */
  async #readLastMessage(sessionId) {
    try {
      const response = await this.#client?.session?.messages({ path: { id: sessionId }, query: { limit: 1 } });
      return response?.data?.at(-1);
    } catch {
      // `opencode run` stops its server after the last turn.
      return undefined;
    }
  }

  /** @param {string} message */
  async #showToast(message) {
    try {
      await this.#client?.tui?.showToast({ body: { message, variant: "info" } });
    } catch {
      // A headless run has no TUI.
    }
  }
}

class Version2Plugin {
  /** @type {Set<string>} The sessions whose parent has been looked up. */
  #resolvedSessionIds = new Set();
  /** @type {Map<string, string>} The top-level session id for each command that a subagent is about to run. */
  #rootIdsByCommand = new Map();
  /** @type {Map<string, NodeJS.Timeout>} Each ends an idle session, whose next prompt then starts it again. */
  #idleTimers = new Map();
  #subscription = new AbortController();
  #tracker;
  #context;

  /** @param {PluginContext} context */
  constructor(context) {
    this.#tracker = new SessionTracker(context.location.directory);
    this.#context = context;
  }

  async registerHooks() {
    const { session, tool, shell } = this.#context;
    // The three kinds of request share a prompt cache, so they need the same system prompt.
    for (const requestKind of ["context", "compaction", "generate"]) {
      await session.hook(requestKind, this.#appendSessionContext.bind(this));
    }
    await session.hook("prompt", this.#addPromptContext.bind(this));
    await session.hook("experimental.idle", this.#handleIdle.bind(this));
    await tool.hook("execute.before", this.#recordSubagentCommand.bind(this));
    await tool.hook("execute.after", this.#appendToolContext.bind(this));
    await shell.hook("create.before", this.#exportRootSessionId.bind(this));
    void this.#readEvents();
  }

  async dispose() {
    this.#subscription.abort();
    await this.#tracker.endAllSessions();
  }

  async #readEvents() {
    try {
      for await (const event of this.#context.event.subscribe({ signal: this.#subscription.signal })) {
        await this.#handleEvent(event);
      }
    } catch {
      // The subscription throws when OpenCode unloads the plugin.
    }
  }

  /** @param {ServerEvent} event */
  async #handleEvent({ type, data }) {
    if (type === "session.deleted") {
      await this.#tracker.endSession(data.sessionID);
    } else if (type === "session.compaction.ended") {
      await this.#tracker.handleCompaction(data.sessionID);
    } else if (type === "session.step.ended" && data.tokens && this.#tracker.isStarted(data.sessionID)) {
      this.#tracker.setTokenUsage(data.sessionID, data.tokens);
    } else if (type === "session.execution.started") {
      this.#cancelIdleTimer(data.sessionID);
    } else if (type.startsWith("session.execution.")) {
      this.#startIdleTimer(data.sessionID);
    }
  }

  /** @param {string} sessionId */
  #startIdleTimer(sessionId) {
    this.#cancelIdleTimer(sessionId);
    const timer = setTimeout(() => {
      this.#idleTimers.delete(sessionId);
      this.#resolvedSessionIds.delete(sessionId);
      void this.#tracker.endSession(sessionId);
    }, SESSION_IDLE_TIMEOUT_MS);
    this.#idleTimers.set(sessionId, timer.unref());
  }

  /** @param {string} sessionId */
  #cancelIdleTimer(sessionId) {
    clearTimeout(this.#idleTimers.get(sessionId));
    this.#idleTimers.delete(sessionId);
  }

  /**
   * `session.created` can arrive after a subagent's prompt, so the parent is queried instead.
   * @param {string} sessionId
   */
  async #resolveParents(sessionId) {
    if (this.#resolvedSessionIds.has(sessionId)) {
      return;
    }
    const { parentID: parentId } = await this.#context.session.get({ sessionID: sessionId });
    if (parentId) {
      this.#tracker.setParentId(sessionId, parentId);
      await this.#resolveParents(parentId);
    }
    this.#resolvedSessionIds.add(sessionId);
  }

  /** @param {RequestEvent} event */
  async #appendSessionContext({ sessionID: sessionId, system }) {
    await this.#resolveParents(sessionId);
    const text = await this.#tracker.getSessionContext(sessionId);
    if (text) {
      system.push({ type: "text", text });
    }
  }

  /** @param {PromptEvent} event */
  async #addPromptContext({ sessionID: sessionId, prompt }) {
    await this.#resolveParents(sessionId);
    const text = await this.#tracker.getPromptContext(sessionId, prompt.text);
    if (text) {
      // With `resume` off, the message waits for the prompt instead of starting a turn of its own.
      await this.#context.session.synthetic({ sessionID: sessionId, text, resume: false });
    }
  }

  /** @param {ToolEvent} event */
  async #appendToolContext(event) {
    const { sessionID: sessionId, tool, input, result } = event;
    if (tool === "shell" && input?.command) {
      this.#rootIdsByCommand.delete(input.command);
    }
    // The model does not see the result of a call that a script of the `execute` tool makes.
    if (!result?.content || event.codemode) {
      return;
    }
    const text = await this.#tracker.getToolContext(sessionId, tool, input);
    if (text && typeof result.content === "string") {
      event.result = { ...result, content: `${result.content}\n\n${text}` };
    } else if (text && Array.isArray(result.content)) {
      event.result = { ...result, content: [...result.content, { type: "text", text }] };
    }
  }

  /**
   * A subagent's shell has the subagent's id in `OPENCODE_SESSION_ID`, and the shell hook gets no session id.
   * @param {ToolEvent} event
   */
  #recordSubagentCommand({ sessionID: sessionId, tool, input }) {
    const rootId = this.#tracker.findRootSessionId(sessionId);
    if (tool === "shell" && input?.command && rootId !== sessionId) {
      this.#rootIdsByCommand.set(input.command, rootId);
    }
  }

  /** @param {ShellEvent} event */
  #exportRootSessionId({ command, env }) {
    const rootId = this.#rootIdsByCommand.get(command);
    if (rootId) {
      env.DIRECTOR_SESSION_ID = rootId;
    }
  }

  /** @param {SessionEvent} event */
  async #handleIdle({ sessionID: sessionId }) {
    if (this.#tracker.isStarted(sessionId)) {
      await this.#tracker.trackTurnEnd(sessionId, this.#endTurn(sessionId));
    }
  }

  /**
   * One service runs the sessions of the TUI and of scripts, so a reminder is deferred to the next prompt.
   * @param {string} sessionId
   */
  async #endTurn(sessionId) {
    const messages = await this.#context.session.context({ sessionID: sessionId });
    const textParts = messages.at(-1)?.content?.filter((part) => part.type === "text") ?? [];
    await this.#tracker.runStopHook(sessionId, {
      last_assistant_message: textParts.map((part) => part.text).join("\n"),
      interactive: false,
    });
  }
}

/** @param {{ directory: string, client?: Client }} pluginInput */
export async function Director({ directory, client }) {
  return new Version1Plugin(directory, client).createHooks();
}

/** @param {PluginContext} context */
async function setUpVersion2Plugin(context) {
  const plugin = new Version2Plugin(context);
  await plugin.registerHooks();
  return () => plugin.dispose();
}

// OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
export default { id: "director", server: Director, setup: setUpVersion2Plugin };
