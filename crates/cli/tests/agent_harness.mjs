// Runs one prompt in Codex, Gemini CLI or opencode, against a scripted model on loopback. Run it in a network namespace
// of its own. It prints the model's requests as a JSON list.
// usage: node agent_harness.mjs AGENT NODE_MODULES PROMPT STEPS. A step is {"run": LINE} or {"tool": NAME, "with": {…}}.
// `trust` as the prompt takes the step that the user would, so that the agent runs the hooks.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

const [agent, modules, prompt, script] = process.argv.slice(2);
const [steps, requests, home] = [JSON.parse(script), [], process.env.HOME];
const ANSWER = "The work is done, and the build passes now.";
const URL = "http://127.0.0.1:18080";

const MODELS = {
  codex(step, id) {
    const call = step?.run
      ? { name: "exec_command", arguments: JSON.stringify({ cmd: step.run }) }
      : { namespace: "mcp__claude_mem", name: step?.tool, arguments: JSON.stringify(step?.with) };
    const item = step
      ? { type: "function_call", id, call_id: id, ...call }
      : { type: "message", id, role: "assistant", content: [{ type: "output_text", text: ANSWER }] };
    const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { id, usage } },
    ];
  },
  gemini(step) {
    const functionCall = step?.run
      ? { name: "run_shell_command", args: { command: step.run } }
      : { name: `mcp_claude-mem_${step?.tool}`, args: step?.with };
    const content = { role: "model", parts: [step ? { functionCall } : { text: ANSWER }] };
    return [{ candidates: [{ content, finishReason: "STOP" }] }];
  },
  opencode(step, id) {
    const call = step?.run
      ? { name: "bash", arguments: JSON.stringify({ command: step.run, description: "A step" }) }
      : { name: `claude-mem_${step?.tool}`, arguments: JSON.stringify(step?.with) };
    const delta = step ? { tool_calls: [{ index: 0, id, type: "function", function: call }] } : { content: ANSWER };
    const chunk = (delta, finish_reason) => ({ id, choices: [{ index: 0, delta, finish_reason }] });
    return [chunk({ role: "assistant", ...delta }, null), chunk({}, step ? "tool_calls" : "stop")];
  },
};
const COMMANDS = {
  codex: [`${modules}/.bin/codex`, "exec", prompt],
  gemini: [`${modules}/.bin/gemini`, "--yolo", "-p", prompt],
  opencode: [`${modules}/opencode-linux-x64/bin/opencode`, "run", prompt],
};
const env = {
  ...process.env,
  GEMINI_API_KEY: "mock",
  GOOGLE_GEMINI_BASE_URL: URL,
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  npm_config_offline: "true",
  npm_config_registry: URL,
};

async function trustInCodex() {
  const server = spawn(COMMANDS.codex[0], ["app-server"], { stdio: ["pipe", "pipe", "ignore"] });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "0" } } });
  for await (const line of createInterface({ input: server.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id === 1) {
      send({ method: "initialized" });
      send({ id: 2, method: "hooks/list", params: { cwds: [process.cwd()] } });
    } else if (id === 2) {
      for (const { key, currentHash } of result.data[0].hooks) {
        const table = `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`;
        appendFileSync(`${home}/.codex/config.toml`, table);
      }
      break;
    }
  }
  server.stdin.end();
}

async function answer(request, response) {
  const body = await json(request).catch(() => ({}));
  // A request with no tools is for a title or the like.
  const isMain = body.tools?.length > 0;
  if (isMain) requests.push(JSON.stringify(body.input ?? body.contents ?? body.messages));
  const events = MODELS[agent](isMain ? steps.shift() : undefined, `call_${requests.length}`);
  if (request.url.endsWith(":generateContent")) return response.end(JSON.stringify(events[0]));
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
}

execFileSync("ip", ["link", "set", "lo", "up"]);
if (prompt !== "trust") {
  await once(createServer(answer).listen(18080, "127.0.0.1"), "listening");
  const [program, ...words] = COMMANDS[agent];
  const [status] = await once(spawn(program, words, { env, stdio: ["ignore", 2, 2], timeout: 150_000 }), "exit");
  process.exitCode = status ?? 1;
} else if (agent === "codex") {
  await trustInCodex();
} else {
  writeFileSync(`${home}/.gemini/trustedFolders.json`, JSON.stringify({ [process.cwd()]: "TRUST_FOLDER" }));
}
process.stdout.write(JSON.stringify(requests), () => process.exit());
