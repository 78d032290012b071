// A model that makes a given list of tool calls, one a turn, in each coding agent's own protocol.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** Each reads what the calls so far gave from a request, and lists the events of the next turn. */
const protocols = {
  "/responses": {
    results: ({ input }) => input.filter(({ type }) => type?.endsWith("_call_output")).map(({ output }) => output),
    events(call, id) {
      let item = { type: "message", role: "assistant", content: [{ type: "output_text", text: "done" }] };
      if (call && typeof call.args === "string") {
        item = { type: "custom_tool_call", call_id: id, name: call.name, input: call.args };
      } else if (call) {
        item = { type: "function_call", call_id: id, name: call.name, arguments: text(call.args) };
      }
      return [
        { type: "response.created", response: { id } },
        { type: "response.output_item.done", item },
        { type: "response.completed", response: { id } },
      ];
    },
  },
  ":streamGenerateContent": {
    results: ({ contents }) =>
      contents.flatMap(({ parts }) => parts.flatMap((part) => part.functionResponse?.response ?? [])),
    events(call) {
      const parts = [call ? { functionCall: call } : { text: "done" }];
      return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] }];
    },
  },
  "/chat/completions": {
    results: ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => content),
    events(call, id) {
      const delta = { role: "assistant", content: call ? null : "done" };
      if (call) {
        const named = { name: call.name, arguments: text(call.args) };
        delta.tool_calls = [{ index: 0, id, type: "function", function: named }];
      }
      const choices = [{ index: 0, delta, finish_reason: call ? "tool_calls" : "stop" }];
      return [{ id, object: "chat.completion.chunk", created: 0, model: "scripted", choices }, "[DONE]"];
    },
  },
};

/**
 * Listens on loopback. A step is `{ name, args }`, or a function that runs when its turn comes and
 * returns one. `results` holds the text that the host has sent back for each call.
 */
export async function scriptedModel(steps) {
  const model = { results: [], failures: [] };
  async function answer(request, response) {
    const { pathname } = new URL(request.url, model.url);
    const protocol = Object.entries(protocols).find(([ending]) => pathname.endsWith(ending))?.[1];
    if (!protocol) return response.writeHead(404).end();

    model.request = await json(request);
    model.results = protocol.results(model.request).map(text);
    const turn = model.results.length;
    const call = typeof steps[turn] === "function" ? await steps[turn]() : steps[turn];
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of protocol.events(call, `call_${turn}`)) response.write(`data: ${text(event)}\n\n`);
    response.end();
  }
  const server = createServer((request, response) =>
    answer(request, response).catch((error) => {
      model.failures.push(error);
      response.writeHead(400).end();
    }),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  model.url = `http://127.0.0.1:${server.address().port}`;
  model.close = () => server.close().closeAllConnections();
  return model;
}
