// node-opcua as a control system: it subscribes with a wide deadband, prints each change, and
// connects again whenever its link breaks or the heartbeat has stopped for long. See faults.py.
const opcua = require("node-opcua-client");
const { OPCUACertificateManager } = require("node-opcua-certificate-manager");
const [url, tag, rootFolder] = process.argv.slice(2);
const clientCertificateManager = new OPCUACertificateManager({ rootFolder, automaticallyAcceptUnknownCertificate: true });
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function subscribe(client, link) {
  await client.connect(url);
  const session = await client.createSession();
  const subscription = await session.createSubscription2({
    requestedPublishingInterval: 200, requestedMaxKeepAliveCount: 10, requestedLifetimeCount: 600, publishingEnabled: true,
  });
  const filter = new opcua.DataChangeFilter({ trigger: 1, deadbandType: 1, deadbandValue: 1000 });
  const follow = (name, options, show) => opcua.ClientMonitoredItem
    .create(subscription, { nodeId: `ns=2;s=${name}` }, { queueSize: 10, ...options })
    .on("changed", (content) => link.isOver || show(content));
  follow(tag, { filter }, ({ statusCode }) => console.log(`status ${statusCode.name}`));
  follow("heartbeat", {}, ({ value }) => {
    link.heardMs = Date.now();
    console.log(`heartbeat ${value.value}`);
  });
}

(async () => {
  for (;;) {
    const client = opcua.OPCUAClient.create({ endpointMustExist: false, connectionStrategy: { maxRetry: 0 }, clientCertificateManager });
    const link = { heardMs: Date.now(), isOver: false };
    client.on("close", () => (link.isOver = true));
    subscribe(client, link).catch(() => (link.isOver = true));
    while (!link.isOver && Date.now() - link.heardMs < 15000) await pause(100);
    link.isOver = true;
    console.log("status Disconnected");
    client.disconnect().catch(() => {});
    await pause(1000);
  }
})();
