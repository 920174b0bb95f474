// Written by `claude-mem setup`, which replaces it. It hands opencode's events to `claude-mem hook --agent opencode`.
import { execFile } from "node:child_process";

/** @typedef {{context?: string, refusal?: string, notice?: string}} Reply */
/** @typedef {{id: string, type: string, text?: string, synthetic?: boolean, sessionID?: string, messageID?: string}} Part */
/** @typedef {{tool: string, sessionID: string, callID: string, args?: unknown}} Call */
/**
 * @typedef {object} Client
 * @property {{get(request: object): Promise<{data?: {parentID?: string}}>}} session
 * @property {{showToast(request: object): Promise<unknown>}} tui
 */

/** @type {{program: string, hook: string[], mcp: string[], environment: Record<string, string>}} */
const LAUNCH = JSON.parse("LAUNCH");
const TIMEOUT_MS = 10_000;

/** @param {{client: Client, directory: string}} plugin */
export const ClaudeMem = async ({ client, directory }) => {
  /** The sessions that have their brief. @type {Set<string>} */
  const briefed = new Set();
  /** What a tool's result is to be given, by its call. @type {Map<string, string>} */
  const notes = new Map();
  /** @type {Promise<unknown>} */
  let capturing = Promise.resolve();

  /** Whatever fails, the conversation goes on. @type {(name: string, session: string, fields?: object) => Promise<Reply>} */
  const send = (name, session, fields) =>
    new Promise((resolve) => {
      const options = { timeout: TIMEOUT_MS, env: { ...process.env, ...LAUNCH.environment } };
      const child = execFile(LAUNCH.program, LAUNCH.hook, options, (error, output) => {
        /** @type {Reply} */
        const reply = !error && output.startsWith("{") ? JSON.parse(output) : {};
        if (reply.notice) client.tui.showToast({ body: { message: reply.notice, variant: "info" } }).catch(() => {});
        resolve(reply);
      });
      child.stdin?.on("error", () => {});
      child.stdin?.end(JSON.stringify({ hook_event_name: name, session_id: session, cwd: directory, ...fields }));
    });

  return {
    /** @param {{mcp?: Record<string, unknown>}} config */
    config: async (config) => {
      const server = { type: "local", command: [LAUNCH.program, ...LAUNCH.mcp], environment: LAUNCH.environment };
      config.mcp = { "claude-mem": server, ...config.mcp };
    },
    /** @type {(input: unknown, output: {message: {id: string, sessionID: string}, parts: Part[]}) => Promise<void>} */
    "chat.message": async (_, { message: { id, sessionID }, parts }) => {
      const session = await client.session.get({ path: { id: sessionID } }).catch(() => undefined);
      const isSubagent = Boolean(session?.data?.parentID);
      const replies = briefed.has(sessionID) ? [] : [await send(isSubagent ? "subagent" : "start", sessionID)];
      briefed.add(sessionID);
      const prompt = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n");
      if (!isSubagent) replies.push(await send("prompt", sessionID, { prompt }));
      const text = replies.flatMap((reply) => reply.context || []).join("\n");
      if (text)
        parts.push({ id: `${parts.at(-1)?.id}m`, sessionID, messageID: id, type: "text", text, synthetic: true });
    },
    /** @type {(call: Call, output: {args: unknown}) => Promise<void>} */
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const { refusal, context } = await send("before", sessionID, { tool, args });
      if (refusal) throw new Error(refusal);
      if (context) notes.set(callID, context);
    },
    /** @type {(call: Call, result: {output: string, metadata?: {exit?: number}}) => Promise<void>} */
    "tool.execute.after": async ({ sessionID, callID }, result) => {
      const fix = result.metadata?.exit ? await send("failure", sessionID, { output: result.output }) : {};
      for (const text of [notes.get(callID), fix.context]) if (text) result.output += `\n\n${text}`;
      notes.delete(callID);
    },
    /** @param {{event: {type: string, properties: {sessionID: string}}}} notification */
    event: async ({ event: { type, properties } }) => {
      if (type === "session.compacted") briefed.delete(properties.sessionID);
      if (type === "session.idle") capturing = capturing.then(() => send("idle", properties.sessionID));
    },
    dispose: async () => {
      await capturing;
    },
  };
};
