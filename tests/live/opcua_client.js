// Reads tags with an independent client, tries to write the first, and prints what came of it.
// With a deadband, it subscribes instead, and prints each change until it is killed.
const opcua = require("node-opcua-client");
const { url, tags, folder, certificate, key, user, deadband } = JSON.parse(process.argv[2]);
const { OPCUACertificateManager } = require("node-opcua-certificate-manager");

const nodeId = (tag) => `ns=2;s=${tag}`;

async function subscribe(session) {
  const subscription = await session.createSubscription2({
    requestedPublishingInterval: 100,
    requestedMaxKeepAliveCount: 5,
    requestedLifetimeCount: 3000,
    publishingEnabled: true,
  });
  const filter = new opcua.DataChangeFilter({ trigger: 1, deadbandType: 1, deadbandValue: deadband });
  for (const tag of tags) {
    const item = opcua.ClientMonitoredItem.create(subscription, { nodeId: nodeId(tag) }, { filter, queueSize: 10 });
    item.on("changed", ({ value, statusCode }) =>
      console.log(JSON.stringify([tag, value.value, statusCode.name, opcua.DataType[value.dataType]])));
  }
  await new Promise((resolve) => session.on("session_closed", resolve));
}

async function attempt(secure, identity) {
  const client = opcua.OPCUAClient.create({
    endpointMustExist: false,
    connectionStrategy: { maxRetry: 0 },
    applicationUri: "urn:client",
    certificateFile: certificate,
    privateKeyFile: key,
    transportTimeout: 120000,
    securityMode: secure ? "SignAndEncrypt" : "None",
    securityPolicy: secure ? "Basic256Sha256" : "None",
    clientCertificateManager: new OPCUACertificateManager({
      rootFolder: folder,
      automaticallyAcceptUnknownCertificate: true,
    }),
  });
  await client.connect(url);
  const session = await client.createSession(identity);
  if (deadband) return subscribe(session);
  const value = { value: { dataType: "Double", value: 1 } };
  const write = await session.write({ nodeId: nodeId(tags[0]), attributeId: 13, value });
  const found = { write: write.name };
  for (const tag of tags) {
    const read = await session.read({ nodeId: nodeId(tag), attributeId: 13 });
    found[tag] = [read.value.value, read.statusCode.name, read.sourceTimestamp];
  }
  await session.close();
  await client.disconnect();
  return found;
}

attempt(Boolean(user), user && { type: 1, ...user })
  .catch((error) => ({ error: error.message }))
  .then((found) => {
    console.log("\n" + JSON.stringify(found));
    process.exit(0);
  });
