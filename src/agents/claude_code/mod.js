// Written by `taskpost install`. This mod tells taskpost what the hooks of Claude Code 2.1.358 do
// not report: what a person types while the agent is busy, and that a turn is over. It makes
// no decisions.

const HOOK = "{{hook}}";

/**
 * @typedef {{ name: string, description: string, argumentHint?: string, immediate: true }} Spec
 * @typedef {object} Engine
 * @property {{ register(spec: Spec): Promise<unknown> }} command
 * @property {{ run(argv: string[], init: { stdin: string }): Promise<{ stdout: string }> }} process
 * @property {{ fill(draft: { text: string }): Promise<unknown> }} prompt
 * @property {{ toast(text: string): unknown }} ui
 *
 * @typedef {object} EngineEvent
 * @property {string} command
 * @property {string} args
 * @property {string} text
 * @property {string} [turnId]
 * @property {string} [agentId]
 * @property {string} [reason]
 * @property {unknown[]} [attachments]
 * @property {{ kind: string }} origin
 *
 * @typedef {(event: EngineEvent) => unknown} Next
 * @typedef {($: Engine, event: EngineEvent, next: Next) => unknown} Handler
 */

/**
 * Each slash command's name, its name in the hook, its description and its argument hint.
 * `/unpause` is so named because Claude Code 2.1.358 has a `/resume` of its own.
 */
const COMMANDS = [
  ["note", "note", "Steer: replace the next tool call with your text", "<text>"],
  ["guide", "guide", "Queue text for when this turn ends", "<text>"],
  ["pause", "pause", "Pause tool calls until /unpause"],
  ["unpause", "resume", "Let paused tool calls run"],
];

/** @param {EngineEvent} event */
const isFromPerson = (event) => event.origin.kind === "composer" || event.origin.kind === "bridge";

/**
 * Runs the hook and returns its toast. Returns undefined if there is none or the hook failed.
 * @param {Engine} $
 * @param {Record<string, string>} payload
 * @returns {Promise<string | undefined>}
 */
async function tell($, payload) {
  try {
    const { stdout } = await $.process.run([HOOK, "claude-code"], { stdin: JSON.stringify(payload) });
    return stdout ? JSON.parse(stdout).systemMessage?.replace(/^taskpost: /, "") : undefined;
  } catch {
    return undefined;
  }
}

/** @param {(name: string, handler: Handler) => void} on */
export function register(on) {
  /** @type {Map<string, string>} */
  const registered = new Map();
  /** @type {string | undefined} */
  let caught;
  /**
   * The report of the last turn's end, which must reach the hook before that of the next start.
   * @type {Promise<string | undefined> | undefined}
   */
  let ending;

  on("session.start", async ($, event, next) => {
    for (const [wanted, command, description, argumentHint] of COMMANDS) {
      for (const name of [wanted, `taskpost-${wanted}`]) {
        try {
          await $.command.register({ name, description, argumentHint, immediate: true });
          registered.set(name, command);
          break;
        } catch {
          // Another command has this name, so try the name with the `taskpost-` prefix.
        }
      }
    }
    return next(event);
  });

  on("command.run", async ($, event, next) => {
    const command = registered.get(event.command);
    if (!command) return next(event);
    if (!isFromPerson(event)) return { text: "Only a person can use this command." };
    const toast = await tell($, { hook_event_name: "Command", command, prompt: event.args });
    await $.ui.toast(toast ?? "failed; run `taskpost doctor`");
    return {};
  });

  on("prompt.submit", async ($, event, next) => {
    const isPlainText = isFromPerson(event) && !event.command && !event.attachments?.length;
    if (!event.turnId || !isPlainText) return next(event);
    const toast = await tell($, { hook_event_name: "Command", command: "typed", prompt: event.text });
    if (!toast) return next(event);
    caught = event.text;
    return { drop: toast };
  });

  // Claude Code 2.1.358 puts a dropped prompt back in the input box. Clear it, or the person would
  // send text again that has already been queued as guidance.
  on("prompt.change", async ($, event, next) => {
    const cameBack = event.text === caught;
    if (event.text) caught = undefined;
    if (cameBack) await $.prompt.fill({ text: "" });
    return next(event);
  });

  // Tells taskpost that the mod is running, so that the end of this turn is sure to be reported.
  on("turn.start", async ($, event, next) => {
    if (!event.agentId) {
      await ending;
      await tell($, { hook_event_name: "TurnStart" });
    }
    return next(event);
  });

  // Claude Code 2.1.358 runs no hook when Esc, a refused permission or a dismissed question ends a
  // turn, so the mod reports every end. The last two have the reason of an ordinary answer.
  on("turn.complete", async ($, event, next) => {
    if (!event.agentId) {
      const name = event.reason === "answer" ? "TurnComplete" : "TurnAbort";
      ending = tell($, { hook_event_name: name });
      const toast = await ending;
      if (toast) await $.ui.toast(toast);
    }
    return next(event);
  });
}
