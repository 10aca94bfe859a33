// Pi's events, put into taskpost's terms.

import { connect, PROGRAMS } from "../plugin/link.js";

/**
 * The parts of Pi's extension API that are used here.
 *
 * @typedef {object} Context
 * @property {string} cwd
 * @property {boolean} hasUI
 * @property {AbortSignal} [signal]
 * @property {() => boolean} isIdle
 * @property {{ getSessionId(): string }} sessionManager
 * @property {{ notify(text: string, level: "info"): void }} ui
 *
 * @typedef {{ entries: object[], continue: boolean, outcome: string }} Boundary
 *
 * @typedef {object} Events
 * @property {{ reason: string }} session_start
 * @property {{ reason: string }} session_shutdown
 * @property {object} session_compact
 * @property {object} session_compact_failed
 * @property {object} session_tree
 * @property {{ text: string, source: string, images?: object[], streamingBehavior?: string }} input
 * @property {{ message?: { customType: string } }} before_agent_start
 * @property {object} turn_start
 * @property {{ toolName: string, parentToolCallId?: string }} tool_call
 * @property {Boundary & { toolResults: object[] }} turn_end
 * @property {Boundary} agent_before_settle
 * @property {{ aborted: boolean }} agent_settled
 *
 * @typedef {object} Pi
 * @property {<K extends keyof Events>(name: K, handler: (event: Events[K], context: Context) => unknown) => void} on
 * @property {(message: object, options: { triggerTurn: boolean }) => void} sendMessage
 * @property {(name: string, command: { description: string, handler(text: string): unknown }) => void} registerCommand
 * @property {(name: string, config: object) => void} [registerMcpServer]
 */

const OURS = "taskpost";

/** @param {string} content */
const message = (content, display = true) => ({ customType: OURS, content, display });

/**
 * Adds a message at a boundary, where Pi stores it at once. A queued one would be lost to Esc.
 * @param {Boundary} boundary
 * @param {string} text
 */
function entriesWith({ entries }, text) {
  return [...entries, { type: "custom_message", ...message(text) }];
}

/** @param {Pi} pi */
export default function taskpost(pi) {
  /** @type {Context | undefined} */
  let session;
  let turnEnded = false;

  const link = connect({
    agent: "pi",
    get folder() {
      return session?.cwd ?? process.cwd();
    },
    conversation: () => session?.sessionManager.getSessionId(),
    // Without a UI, Pi exits when its turn ends.
    canWake: () => session?.hasUI ?? false,
    isIdle: () => session?.isIdle() ?? false,
    toast: (text) => session?.ui.notify(text, "info"),
    tell: (text) => pi.sendMessage(message(text, false), { triggerTurn: false }),
    // If a prompt has just come first, the text joins its turn.
    startTurn: (text) => pi.sendMessage(message(text), { triggerTurn: session?.isIdle() ?? true }),
  });

  /** Pi counts as busy until the handlers of these events have returned. */
  const answerBellNext = () => void setImmediate(link.answerBell);
  const contextReplaced = () => link.compacted().then(answerBellNext);

  pi.registerMcpServer?.(OURS, { command: PROGRAMS.taskpost, args: ["mcp"], exposure: "direct" });
  for (const { name, event, description } of link.commands) {
    pi.registerCommand(name, { description, handler: (text) => link.command(event, text) });
  }

  pi.on("session_start", async ({ reason }, context) => {
    session = context;
    // A reload leaves the model's context as it was.
    await link.report(reason === "reload" ? "greeting" : "start");
  });
  pi.on("session_shutdown", ({ reason }) => link.close(reason === "quit"));
  pi.on("session_compact", contextReplaced);
  pi.on("session_tree", contextReplaced);
  pi.on("session_compact_failed", answerBellNext);

  pi.on("input", async ({ text, source, images, streamingBehavior }) => {
    const isPlain = source === "interactive" && !images?.length && !text.startsWith("/");
    const taken = streamingBehavior && isPlain && (await link.takesTyped(text));
    return { action: taken ? "handled" : "continue" };
  });

  pi.on("before_agent_start", async (event) => {
    if (event.message?.customType === OURS) return;
    const text = await link.prompt(event.message ? "agent-prompt" : "prompt");
    if (text) pi.sendMessage(message(text, false), { triggerTurn: false });
  });

  pi.on("turn_start", () => {
    turnEnded = false;
    link.nextBatch();
  });

  pi.on("tool_call", async ({ toolName, parentToolCallId }, { signal }) => {
    // The result of a call that a script makes goes to the script, and not to the model.
    const reason = await link.beforeTool(toolName, parentToolCallId !== undefined, signal);
    return reason ? { block: true, reason } : undefined;
  });

  // Pi's "turn" is one reply of the model, with the results of its calls.
  pi.on("turn_end", async (event, { signal }) => {
    if (event.toolResults.length === 0 || signal?.aborted) return undefined;
    const text = await link.afterTool();
    return text ? { entries: entriesWith(event, text) } : undefined;
  });

  pi.on("agent_before_settle", async (event) => {
    if (event.outcome !== "completed" || event.continue) return undefined;
    let result;
    turnEnded = true;
    await link.turnEnd((text) => (result = { entries: entriesWith(event, text), continue: true }));
    return result;
  });

  pi.on("agent_settled", async ({ aborted }) => {
    if (aborted || !turnEnded) await link.interrupt();
    answerBellNext();
  });
}
