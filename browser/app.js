// The real binary in a throw-away home, and Chromium in front of it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
const BINARY = process.env.CLAUDE_MEM_BINARY ?? join(ROOT, "target/debug/claude-mem");

export class App {
  home = mkdtempSync(join(tmpdir(), "claude-mem-"));
  env = {
    HOME: this.home,
    CLAUDE_CONFIG_DIR: join(this.home, ".claude"),
    CLAUDE_MEM_HOME: join(this.home, "data"),
    CLAUDE_MEM_MODELS: join(ROOT, "target/tmp/models"),
    CLAUDE_MEM_PROJECT: "lamp-shop",
  };
  /** @type {import("node:child_process").ChildProcess | undefined} */
  server;

  /**
   * @param {string[]} args
   * @param {string} [input]
   */
  run(args, input) {
    const options = { env: this.env, cwd: this.home, input, maxBuffer: 1 << 28 };
    return JSON.parse(execFileSync(BINARY, [...args, "--json"], { ...options, stdio: "pipe" }).toString() || "null");
  }

  /** @param {object[]} memories */
  import(memories) {
    return this.run(["import", "-"], memories.map((memory) => JSON.stringify(memory)).join("\n"));
  }

  /** @param {string} prompt */
  prompt(prompt) {
    const event = { hook_event_name: "UserPromptSubmit", session_id: crypto.randomUUID(), prompt };
    return this.run(["hook"], JSON.stringify(event))?.hookSpecificOutput.additionalContext ?? "";
  }

  /**
   * A conversation that goes through the hooks, as Claude Code's does.
   * @param {string} id
   */
  chat(id) {
    const transcript = join(this.home, `${id}.jsonl`);
    /** @type {(type: string, message: object, more?: object) => void} */
    const append = (type, message, more) => {
      const record = {
        type,
        message,
        uuid: crypto.randomUUID(),
        timestamp: new Date(),
        sessionId: id,
        gitBranch: "checkout",
        cwd: this.home,
        ...more,
      };
      appendFileSync(transcript, `${JSON.stringify(record)}\n`);
    };
    /** @type {(name: string, fields: object) => string} */
    const hook = (name, fields) => {
      const event = { hook_event_name: name, session_id: id, transcript_path: transcript, cwd: this.home, ...fields };
      return this.run(["hook"], JSON.stringify(event))?.hookSpecificOutput?.additionalContext ?? "";
    };
    /**
     * Returns what Claude was told with the prompt.
     * @param {string} prompt
     * @param {string} answer
     * @param {[name: string, input: object, output: string][]} tools
     */
    const turn = (prompt, answer, tools = []) => {
      const told = hook("UserPromptSubmit", { prompt });
      append("user", { role: "user", content: prompt });
      for (const [name, input, content] of tools) {
        const call = crypto.randomUUID();
        hook("PreToolUse", { tool_name: name, tool_input: input });
        append("assistant", { role: "assistant", content: [{ type: "tool_use", id: call, name, input }] });
        append("user", { role: "user", content: [{ type: "tool_result", tool_use_id: call, content }] });
      }
      append("assistant", { role: "assistant", stop_reason: "end_turn", content: [{ type: "text", text: answer }] });
      hook("Stop", { last_assistant_message: answer });
      return told;
    };
    return { brief: hook("SessionStart", { source: "startup" }), turn };
  }

  /** @returns {Promise<string>} the link */
  async serve(port = "0") {
    const server = spawn(BINARY, ["ui", "--no-open", "--listen", port], { env: this.env, cwd: this.home });
    this.server = server;
    return (await once(createInterface(server.stdout), "line"))[0];
  }

  stop() {
    this.server?.kill("SIGKILL");
    rmSync(this.home, { recursive: true, maxRetries: 5 });
  }
}

/** `CHROMIUM` names another program than the `chromium` on the PATH. */
export function launchBrowser() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  return chromium.launch({ executablePath });
}
