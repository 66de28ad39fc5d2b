// A task's way through the API. client.ts is generated from the OpenAPI description, and this must compile against it.
import { Api, Failure, HttpResponse } from "./client";

declare const process: { argv: string[]; exit(code: number): never };

async function main() {
  const [baseUrl, token] = process.argv.slice(2);
  const { api } = new Api({ baseUrl, securityWorker: () => ({ headers: { Authorization: `Bearer ${token}` } }) });

  const { id } = (await api.create({}, { set: { title: "Write it", labels: "docs", require_approval: "true" } })).data;
  await api.create({}, { set: { title: "Another" } });
  const listed = (await api.list({ labels: ["docs"], status: ["todo", "done"] })).data;
  const { claim } = (await api.claimNext({ as: "worker" }, { labels: ["docs"], lease: "5m" })).data;
  const refusal = await api.claim(id, { as: "rival" }).then(
    () => "nothing",
    (answer: HttpResponse<unknown, Failure>) => `${answer.status} ${answer.error.error.code}`,
  );
  const handedIn = (await api.done(id, { as: "worker" }, { token: claim?.token, message: "Written" })).data;
  await api.approve(id, {}, { if_version: handedIn.version, message: "Looks right" });
  const shown = (await api.show(id)).data;
  console.log(`listed ${listed.total}, held by ${claim?.holder}, refused with ${refusal}, ${handedIn.status}, ${shown.status}: ${shown.comments?.at(-1)?.text}`);
}

main().catch((failure) => {
  console.error(failure.error ?? failure);
  process.exit(1);
});
