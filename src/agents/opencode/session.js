// One taskpost session inside OpenCode: its link to the hook, and the conversation that it shows.
// What OpenCode calls a session is a conversation to taskpost.

import { connect } from "../plugin/link.js";

/**
 * The parts of OpenCode's client that are used here.
 *
 * @typedef {object} Client
 * @property {{ showToast(request: object): Promise<unknown> }} tui
 * @property {object} session
 * @property {(request: object) => Promise<unknown>} session.promptAsync
 * @property {(request: object) => Promise<{ data?: { parentID?: string } }>} session.get
 *
 * @typedef {object} Message
 * @property {string} id
 * @property {string} role
 * @property {string} agent The mode, such as `plan` or `build`.
 * @property {{ providerID: string, modelID: string, variant?: string }} model
 * @property {string} [finish]
 * @property {object} [error]
 */

/**
 * A conversation that the person has written to.
 * @typedef {object} Conversation
 * @property {string} id
 * @property {Client} client
 * @property {Session} session
 * @property {Message} [prompt] The latest prompt. A wake reuses its mode and model.
 * @property {Message} [reply] The model's latest reply.
 * @property {boolean} inTurn
 * @property {Set<string>} asks The permission prompts and questions that wait for the person,
 *   including those of its subagents.
 */

/**
 * In OpenCode 1.19.5, `opencode run` exits when its turn ends, so text for a further turn would be
 * lost.
 */
const IS_ONE_SHOT = process.argv.slice(2).includes("run");

/**
 * The running turns, by conversation. Each is aborted when its turn ends. OpenCode 1.19.5 does not
 * tell a plugin that a tool call was cancelled, and would run the call when a pause ended.
 * @type {Map<string, AbortController>}
 */
export const busy = new Map();

export class Session {
  /**
   * The conversation that the person last wrote to. Tool calls in any other count as a subagent's.
   * @type {Conversation | undefined}
   */
  current;

  /**
   * @param {Client} client
   * @param {string} folder
   * @param {boolean} isShared Whether this is one conversation's session and not the process's.
   */
  constructor(client, folder, isShared) {
    this.isShared = isShared;
    this.link = connect({
      agent: "opencode",
      folder,
      shared: isShared,
      // `OPENCODE` identifies OpenCode's tool calls, which may not steer. It is cleared for the
      // hook, or a person's `/note` would be refused.
      env: { ...process.env, OPENCODE: "" },
      conversation: () => this.current?.id,
      // Before the first prompt, OpenCode 1.19.5 has no conversation to wake, and the plugin cannot
      // know which mode the person has chosen.
      canWake: () => this.current?.prompt !== undefined && !IS_ONE_SHOT,
      isIdle: () => this.current?.inTurn === false && !busy.has(this.current.id),
      toast: (message) =>
        (this.current?.client ?? client).tui.showToast({ body: { message, variant: "info" } }),
      tell: (text) => this.send(text, false),
      startTurn: (text) => this.send(text, true),
    });
  }

  /**
   * @param {string} text
   * @param {boolean} wantsReply
   */
  async send(text, wantsReply) {
    const { current } = this;
    if (!current?.prompt) return;
    current.inTurn ||= wantsReply;
    // Without `agent`, OpenCode 1.19.5 leaves plan mode, and the model could then edit files.
    const { agent, model } = current.prompt;
    const parts = [{ type: "text", text, synthetic: !wantsReply, metadata: { taskpost: true } }];
    const body = { agent, model, variant: model.variant, noReply: !wantsReply, parts };
    await current.client.session.promptAsync({ path: { id: current.id }, body });
  }

  /** Tells the hook what the current conversation is doing, where no other step has. */
  reportActivity() {
    if (this.current?.asks.size) return this.link.report("permission-asked");
    return this.current?.inTurn ? this.link.report("working") : this.link.interrupt();
  }

  /**
   * Changes the current conversation other than by a prompt. The end of a turn that is left behind
   * is not reported, so the hook is told what goes on in the new conversation.
   * @param {Conversation | undefined} conversation
   */
  async show(conversation) {
    const left = this.current;
    this.current = conversation;
    if (left !== conversation && (left?.inTurn || conversation?.inTurn)) {
      await this.reportActivity();
    }
  }

  /** @param {Conversation} conversation */
  becomeIdle(conversation) {
    const { inTurn, reply } = conversation;
    conversation.inTurn = false;
    conversation.reply = undefined;
    conversation.asks.clear();
    if (conversation !== this.current) return;
    if (inTurn) {
      // Esc, an error and a rejected permission all end a turn before the model's final reply.
      // OpenCode 1.19.5 goes idle in the same way for each, so the last reply is what tells an
      // interrupt from a complete turn.
      const isComplete = reply?.finish && reply.finish !== "tool-calls" && !reply.error;
      const goOn = (/** @type {string} */ text) => this.send(text, true);
      void (isComplete && !IS_ONE_SHOT ? this.link.turnEnd(goOn) : this.link.interrupt());
    }
    void this.link.answerBell();
  }
}
