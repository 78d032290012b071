// Tools for the tasks extension of 2026-07-28.
import { setTimeout as sleep } from "node:timers/promises";

import { acceptedContent, inputRequired } from "@modelcontextprotocol/server";
import { declaresTasksExtension, InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { z } from "zod";

import { form, said } from "./answers.js";

const store = new InMemoryTaskStore();
export const newTasksExtension = () => new TasksExtension(store, { defaultPollIntervalMs: 100 });

const field = (name, type) => inputRequired.elicit(form(`Give a ${name}.`, { [name]: { type } }));

export function addTasks(tool, tasks) {
  async function start(context, work) {
    const created = await tasks.create(context);
    const task = store.handle(created.taskId);
    work(task).then(
      (result) => task.complete(result),
      ({ message }) => task.signal.aborted || task.fail({ code: -32603, message }),
    );
    return created;
  }
  const asking = (requests) => (_, context) =>
    start(context, async (task) => said(JSON.stringify(await task.requireInput(requests))));

  const slowCompute = ({ seconds }, context) => {
    const work = ({ signal }) => sleep(seconds * 1000, said("Computed."), { signal });
    return declaresTasksExtension(context) ? start(context, work) : work(context.mcpReq);
  };
  tool("greet", ({ name }) => said(`Hello, ${name}!`), z.object({ name: z.string() }));
  tool("slow_compute", slowCompute, z.object({ seconds: z.number(), label: z.string().optional() }));
  tool("failing_job", (_, context) => start(context, () => sleep(100, { ...said("It failed."), isError: true })));
  tool("protocol_error_job", (_, context) => start(context, () => Promise.reject(new Error("It broke."))));
  tool("confirm_delete", asking({ confirm: field("confirm", "boolean") }), z.object({ filename: z.string().optional() }));
  tool("multi_input", asking({ name: field("name", "string"), confirm: field("confirm", "boolean") }));
  tool("test_tool_with_task", (_, context) => {
    const answer = acceptedContent(context.mcpReq.inputResponses, "user_name");
    if (!answer) return inputRequired({ inputRequests: { user_name: field("name", "string") } });
    return start(context, async () => said(`Hello, ${answer.name}!`));
  });
}
