// The real binary in a throw-away home, and Chromium in front of it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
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

  /** @returns {Promise<string>} the link */
  async serve() {
    const server = spawn(BINARY, ["ui", "--no-open", "--listen", "0"], { env: this.env, cwd: this.home });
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
