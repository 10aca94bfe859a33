// The link between an agent's plugin and taskpost's hook, which makes every decision. Nothing here
// may throw: in OpenCode 1.19.5 and Pi 1.12.0, a plugin that throws before a tool call denies the
// call.

import { execFile } from "node:child_process";
import { existsSync, readdirSync, watch } from "node:fs";
import { basename, dirname } from "node:path";

/** `taskpost install` puts the programs' absolute paths here. */
export const PROGRAMS = { taskpost: "taskpost", hook: "taskpost-hook" };

/**
 * A hook that hangs is killed after this long. The hook before a tool call has no limit, because it
 * keeps running for as long as a pause lasts.
 */
const HOOK_LIMIT_MS = 30_000;

/**
 * The slash commands. `/unpause` is so named because OpenCode 1.19.5 and Pi 1.12.0 each have a
 * `/resume` of their own.
 */
export const COMMANDS = [
  { name: "note", event: "note", description: "Steer: replace the agent's next tool call" },
  { name: "guide", event: "guide", description: "Queue guidance for when the turn ends" },
  { name: "pause", event: "pause", description: "Pause the agent's tool calls until /unpause" },
  { name: "unpause", event: "resume", description: "Let paused tool calls go on" },
];

/**
 * What the link needs of an agent.
 * @typedef {object} Host
 * @property {string} agent The agent's name in `taskpost hook`.
 * @property {string} folder
 * @property {boolean} [shared] Whether the conversation is one of several sessions of the process.
 * @property {NodeJS.ProcessEnv} [env] The hook's environment, if it differs from the agent's.
 * @property {() => string | undefined} conversation
 * @property {() => boolean} canWake
 * @property {() => boolean} isIdle
 * @property {(text: string) => unknown} toast Shows a line to the person.
 * @property {(text: string) => unknown} tell Adds to the conversation without starting a turn.
 * @property {(text: string) => unknown} startTurn
 */

/**
 * The hook's reply. It has no fields if the hook failed.
 * @typedef {object} Answer
 * @property {string | null} [refusal] The result of a tool call that must not run.
 * @property {string} [context] Text for the model.
 * @property {string | null} [toast]
 * @property {string} [mailbox] A folder that is empty while no mail waits.
 * @property {string} [bell] A file that is written when there may be a reason to start a turn.
 */

/** @param {Host} host */
export function connect(host) {
  /** @type {Promise<unknown>} */
  let queue = Promise.resolve();
  /** @type {string | undefined} */
  let mailbox;
  /** @type {import("node:fs").FSWatcher | undefined} */
  let watcher;
  let closed = false;
  let ended = false;
  let wakeWanted = false;
  let batch = 0;
  // Once the hook has been asked about one call of a batch, it is asked about the others too. It
  // may have taken a steer out of the mailbox for the first call, and must then refuse the rest.
  let askedInBatch = false;

  /**
   * @param {string} event
   * @param {object} [details]
   * @param {{ timeout?: number, signal?: AbortSignal }} [limit]
   * @returns {Promise<Answer>}
   */
  async function ask(event, details = {}, limit = { timeout: HOOK_LIMIT_MS }) {
    // A later event would start the session again.
    if (ended) return {};
    const answer = await quietly(() => {
      const about = { conversation: host.conversation(), folder: host.folder, shared: host.shared };
      return runHook(host, { event, ...about, wakes: host.canWake(), ...details }, limit);
    });
    const { toast, bell } = answer ?? {};
    if (toast) void quietly(() => host.toast(toast));
    if (bell && !mailbox && !closed) void quietly(() => listen(bell));
    mailbox = answer?.mailbox ?? mailbox;
    return answer ?? {};
  }

  /**
   * Runs a job after all earlier jobs, so that the hook gets events in the order they happened.
   * @template T
   * @param {() => Promise<T>} job
   */
  function inOrder(job) {
    const done = queue.then(() => quietly(job));
    queue = done;
    return done;
  }

  /** @param {string} bell */
  function listen(bell) {
    const hear = () => {
      wakeWanted = true;
      void answerBell();
    };
    watcher?.close();
    watcher = watch(dirname(bell), { persistent: false }, (_, name) => {
      if (name === basename(bell)) hear();
    });
    watcher.on("error", () => (mailbox = undefined));
    if (existsSync(bell)) hear();
  }

  /**
   * Starts a turn if the bell file was written and the hook has text for one. During a turn this
   * does nothing, so the plugin calls it again once the agent is idle.
   */
  function answerBell() {
    return inOrder(async () => {
      if (!wakeWanted || closed || !host.canWake() || !host.isIdle()) return;
      wakeWanted = false;
      const { context } = await ask("wake");
      if (context) await host.startTurn(context);
    });
  }

  /** Whether mail may be waiting. Most tool calls find none, and so need not start the hook. */
  function mayBePending() {
    try {
      return !mailbox || readdirSync(mailbox).length > 0;
    } catch {
      // The session's folder is gone, and so is the watch on the bell. The next hook makes a new
      // folder, and `ask` then watches it.
      mailbox = undefined;
      return true;
    }
  }

  /**
   * Reports the end of a turn. Earlier writes to the bell can be forgotten, because the hook sees
   * all waiting mail at this step, and writes the bell again if a new turn is still needed.
   * @param {"turn-end" | "interrupt"} event
   */
  function askAtTurnEnd(event) {
    wakeWanted = false;
    return ask(event);
  }

  return {
    answerBell,

    /**
     * @param {"start" | "greeting" | "permission-asked" | "working"} event
     * @param {{ forked?: boolean }} [details]
     */
    report: (event, details) => inOrder(() => ask(event, details)),

    compacted: () =>
      inOrder(async () => {
        const { context } = await ask("compacted");
        if (context) await host.tell(context);
      }),

    /**
     * Reports a prompt, and returns the text to put in front of it.
     * @param {"prompt" | "agent-prompt"} event
     */
    prompt: (event) => inOrder(async () => (await ask(event)).context),

    /** Starts a new batch. The model chose its calls after it saw any earlier steer. */
    nextBatch() {
      batch += 1;
      askedInBatch = false;
    },

    /**
     * Waits for any pause to end. If the call must not run, returns the text for its result.
     * @param {string} tool
     * @param {boolean} subagent
     * @param {AbortSignal} [signal] Aborted when the call is cancelled.
     */
    async beforeTool(tool, subagent, signal) {
      if (!askedInBatch && !mayBePending()) return undefined;
      askedInBatch = true;
      const details = { tool, subagent, batch };
      // Wait for earlier events, but do not join the queue: a paused call in the queue would block
      // every later event.
      await queue;
      const { refusal, toast } = await ask("before-tool", details, { signal });
      if (!signal?.aborted) return refusal;
      // OpenCode 1.19.5 and Pi 1.12.0 drop the result of a cancelled call. A refusal with a toast
      // contains a steer that has left the mailbox, so add it to the conversation instead.
      if (refusal && toast) await quietly(() => host.tell(refusal));
      return "The call was cancelled.";
    },

    /** Returns the text to add to a tool's result, if any. */
    afterTool: async () =>
      mayBePending() ? inOrder(async () => (await ask("after-tool")).context) : undefined,

    /** @param {(text: string) => unknown} goOn Extends the turn with this text. */
    turnEnd: (goOn) =>
      inOrder(async () => {
        const { context } = await askAtTurnEnd("turn-end");
        if (context) await goOn(context);
      }),

    interrupt: () => inOrder(() => askAtTurnEnd("interrupt")),

    /**
     * @param {string} event The `event` of an entry in `COMMANDS`.
     * @param {string} text
     */
    async command(event, text) {
      if ((await ask(event, { text })).toast) return;
      await quietly(() => host.toast("taskpost: failed: no answer; run taskpost doctor"));
    },

    /**
     * Offers the hook text that was typed during a turn, and returns whether it became guidance.
     * @param {string} text
     */
    takesTyped: async (text) => Boolean((await ask("typed", { text })).toast),

    /** @param {boolean} quits Whether the session ends too. */
    async close(quits) {
      closed = true;
      watcher?.close();
      if (!quits) return;
      await inOrder(async () => {
        await ask("end");
        ended = true;
      });
    },
  };
}

/**
 * @param {Host} host
 * @param {object} question
 * @param {{ timeout?: number, signal?: AbortSignal }} limit
 * @returns {Promise<Answer>}
 */
async function runHook({ agent, env }, question, { timeout, signal }) {
  if (signal?.aborted) return {};
  const output = await new Promise((resolve) => {
    // A hook that is killed may already have answered and taken mail out of the mailbox, so its
    // output is used whatever its exit status.
    const hook = execFile(PROGRAMS.hook, [agent], { env, timeout }, (_, stdout) => {
      signal?.removeEventListener("abort", end);
      resolve(stdout);
    });
    const end = () => hook.kill();
    signal?.addEventListener("abort", end);
    hook.stdin?.on("error", () => {}).end(JSON.stringify(question));
  });
  return JSON.parse(output);
}

/**
 * @template T
 * @param {() => T} job
 * @returns {Promise<Awaited<T> | undefined>}
 */
async function quietly(job) {
  try {
    return await job();
  } catch {
    return undefined;
  }
}
