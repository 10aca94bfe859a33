// taskpost's extension for Pi. It passes Pi's events to the hook, and carries out the answers.

import { COMMANDS, connect, PROGRAMS } from "../plugin/link.js";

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

const NAME = "taskpost";

/** @param {string} content */
const message = (content, display = true) => ({ customType: NAME, content, display });

/**
 * Returns a boundary event's entries with a message added. Pi 1.12.0 stores such an entry at once,
 * whereas Esc discards a queued message.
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
    // Without a UI, Pi 1.12.0 exits when its turn ends.
    canWake: () => session?.hasUI ?? false,
    isIdle: () => session?.isIdle() ?? false,
    toast: (text) => session?.ui.notify(text, "info"),
    tell: (text) => pi.sendMessage(message(text, false), { triggerTurn: false }),
    // If a person's prompt has started a turn in the meantime, the text joins that turn.
    startTurn: (text) => pi.sendMessage(message(text), { triggerTurn: session?.isIdle() ?? true }),
  });

  /**
   * Checks the bell once the current handler has returned. Pi 1.12.0 counts as busy until then, so
   * an immediate check would never start a turn.
   */
  const answerBellNext = () => void setImmediate(link.answerBell);
  const contextReplaced = () => link.compacted().then(answerBellNext);

  pi.registerMcpServer?.(NAME, { command: PROGRAMS.taskpost, args: ["mcp"], exposure: "direct" });
  for (const { name, event, description } of COMMANDS) {
    pi.registerCommand(name, { description, handler: (text) => link.command(event, text) });
  }

  pi.on("session_start", async ({ reason }, context) => {
    session = context;
    // A reload keeps the model's context, so the model need not be given its notices again.
    await link.report(reason === "reload" ? "greeting" : "start", { forked: reason === "fork" });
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
    if (event.message?.customType === NAME) return;
    const text = await link.prompt(event.message ? "agent-prompt" : "prompt");
    if (text) pi.sendMessage(message(text, false), { triggerTurn: false });
  });

  pi.on("turn_start", () => {
    turnEnded = false;
    link.nextBatch();
  });

  pi.on("tool_call", async ({ toolName, parentToolCallId }, { signal }) => {
    // In Pi 1.12.0 the result of a call that a script makes goes to the script and not to the
    // model. Such a call counts as a subagent's, so that a steer is not lost on it.
    const reason = await link.beforeTool(toolName, parentToolCallId !== undefined, signal);
    return reason ? { block: true, reason } : undefined;
  });

  // What Pi calls a turn is a batch to taskpost: one model reply, with the results of its calls.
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

  // Pi 1.12.0 skips `agent_before_settle` after Esc, but sends this event however a turn ends.
  pi.on("agent_settled", async ({ aborted }) => {
    if (aborted || !turnEnded) await link.interrupt();
    answerBellNext();
  });
}
