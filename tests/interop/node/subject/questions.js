// Tools and a prompt that need something from the client.
import { randomBytes } from "node:crypto";

import { CLIENT_CAPABILITIES_META_KEY, createRequestStateCodec, inputRequired } from "@modelcontextprotocol/server";
import { z } from "zod";

import { form, said, text, user } from "./answers.js";

export const states = createRequestStateCodec({ key: randomBytes(32) });

const string = { type: "string" };
const sample = (prompt) => ({ messages: [user(text(prompt))], maxTokens: 100 });
const titled = ["value1", "value2", "value3"].map((value) => ({ const: value, title: `The ${value}` }));
const options = ["option1", "option2", "option3"];

const forms = {
  test_elicitation_sep1034_defaults: {
    name: { type: "string", default: "John Doe" },
    age: { type: "integer", default: 30 },
    score: { type: "number", default: 95.5 },
    status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
    verified: { type: "boolean", default: true },
  },
  test_elicitation_sep1330_enums: {
    untitledSingle: { type: "string", enum: options },
    titledSingle: { type: "string", oneOf: titled },
    legacyEnum: { type: "string", enum: ["opt1", "opt2", "opt3"], enumNames: ["One", "Two", "Three"] },
    untitledMulti: { type: "array", items: { type: "string", enum: options } },
    titledMulti: { type: "array", items: { anyOf: titled } },
  },
};

/** Up to 2025-11-25, the server sends a request of its own during the call. */
export function addRequests(tool) {
  const ask = async ({ mcpReq }, method, params) => said(JSON.stringify(await mcpReq.send({ method, params })));
  const sampling = ({ prompt }, context) => ask(context, "sampling/createMessage", sample(prompt));
  const elicitation = ({ message }, context) =>
    ask(context, "elicitation/create", form(message, { username: string, email: string }));
  tool("test_sampling", sampling, z.object({ prompt: z.string() }));
  tool("test_elicitation", elicitation, z.object({ message: z.string() }));
  for (const [name, fields] of Object.entries(forms)) {
    tool(name, (_, context) => ask(context, "elicitation/create", form("Fill this in.", fields)));
  }
}

const field = (name, type = "string") => inputRequired.elicit(form(`Give a ${name}.`, { [name]: { type } }));
const greeting = inputRequired.createMessage(sample("Say hello."));
const roots = inputRequired.listRoots();
const hasAnswers = ({ inputResponses }, requests) => Object.keys(requests).every((key) => inputResponses?.[key]);

/** Asks until it has every answer. */
const oneRound = (inputRequests, finish = said) => (_, { mcpReq }) =>
  hasAnswers(mcpReq, inputRequests) ? finish(JSON.stringify(mcpReq.inputResponses)) : inputRequired({ inputRequests });

/** The state, which the SDK verifies, counts the rounds that have been answered. */
const withState = (...rounds) => async (_, { mcpReq }) => {
  let { round } = mcpReq.requestState() ?? { round: 0 };
  if (mcpReq.requestState() && hasAnswers(mcpReq, rounds[round])) round++;
  if (round === rounds.length) return said("state-ok");
  return inputRequired({ inputRequests: rounds[round], requestState: await states.mint({ round }) });
};

function whatTheClientCan(args, context) {
  const can = context.mcpReq.envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? {};
  const requests = { ...(can.sampling && { greeting }), ...(can.elicitation && { user_name: field("name") }) };
  return oneRound(requests)(args, context);
}

/** From 2026-07-28, it answers `input_required`, and the client calls again. */
export function addRounds(tool, server) {
  const tools = {
    elicitation: oneRound({ user_name: field("name") }),
    sampling: oneRound({ capital_question: greeting }),
    list_roots: oneRound({ client_roots: roots }),
    request_state: withState({ confirm: field("ok", "boolean") }),
    tampered_state: withState({ confirm: field("ok", "boolean") }),
    multiple_inputs: withState({ user_name: field("name"), greeting, client_roots: roots }),
    multi_round: withState({ step1: field("name") }, { step2: field("color") }),
    capabilities: whatTheClientCan,
  };
  for (const [name, run] of Object.entries(tools)) tool(`test_input_required_result_${name}`, run);
  tool("test_missing_capability", tools.sampling);
  tool("test_streaming_elicitation", tools.elicitation);

  const prompt = oneRound({ user_context: field("context") }, (answers) => ({ messages: [user(text(answers))] }));
  server.registerPrompt("test_input_required_result_prompt", { description: "Asks first" }, (context) => prompt({}, context));
}
