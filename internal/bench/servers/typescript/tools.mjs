// The twin of the Go package tools, with its schemas in Zod as both SDKs recommend.
import * as z from 'zod';

const largeBytes = 256 << 10;
const annotations = { readOnlyHint: true };
const nothing = z.strictObject({});
const text = z.strictObject({ text: z.string() });
const item = z.strictObject({
  item_id: z.string(), label: z.string(), quantity: z.int(), unit: z.string(), location: z.string(), updated_at: z.string(),
});

const row = (item_id, label, quantity, unit, location, updated_at) => ({ item_id, label, quantity, unit, location, updated_at });

function once(build) {
  let value;
  return () => (value ??= build());
}

function structured(name, description, inputSchema, outputSchema, run) {
  return [name, { description, inputSchema, outputSchema, annotations }, (args) => {
    const result = run(args);
    return { content: [{ type: 'text', text: JSON.stringify(result) }], structuredContent: result };
  }];
}

function unstructured(name, description, content) {
  return [name, { description, inputSchema: nothing, annotations }, () => ({ content: [content()] })];
}

function readItem() {
  const stock = new Map([
    row('LAB-ITEM-104', 'Synthetic calibration kit', 12, 'kits', 'Training shelf A', '2026-09-03'),
    row('LAB-ITEM-208', 'Fictional sample rack', 5, 'racks', 'Training shelf B', '2026-09-01'),
  ].map((stored) => [stored.item_id, stored]));
  const id = z.string().regex(/^(LAB|CO)-ITEM-[0-9]{3}$/).describe("The item's exact id, such as LAB-ITEM-104.");
  return structured('read_inventory_item', 'Read one synthetic inventory item by its exact id.',
    z.strictObject({ item_id: id }), z.strictObject({ ok: z.boolean(), item }), ({ item_id }) => {
      const found = stock.get(item_id);
      if (!found) throw new Error('the handler found no such item');
      return { ok: true, item: found };
    });
}

function placeOrders() {
  const line = z.strictObject({
    sku: z.string().regex(/^SKU-[0-9]+$/), quantity: z.int().min(1).max(1000), price: z.number(), gift: z.boolean(), tags: z.array(z.string()),
  });
  const order = z.strictObject({
    id: z.int().min(1),
    priority: z.enum(['low', 'normal', 'high']),
    customer: z.strictObject({ name: z.string().min(1), address: z.strictObject({ street: z.string(), city: z.string() }) }),
    lines: z.array(line).min(1),
  });
  return structured('place_orders', 'Place a batch of orders.',
    z.strictObject({ orders: z.array(order) }), z.strictObject({ orders: z.int(), units: z.int() }), ({ orders }) => {
      let units = 0;
      for (const { lines } of orders) for (const { quantity } of lines) units += quantity;
      return { orders: orders.length, units };
    });
}

function countLines({ text }) {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  return { lines };
}

function typedTools() {
  const items = once(() => ({
    items: Array.from({ length: 1765 }, (_, i) => row(`LAB-ITEM-${i}`, `Synthetic sample rack ${i}`, i % 97, 'racks', 'Training shelf B', '2026-09-01')),
  }));
  const line = '\tif stock[id] < wanted { return fmt.Errorf("too few of %s", id) } // Checked before each order.\n';
  const longText = once(() => line.repeat(Math.floor(largeBytes / line.length)));
  const image = once(() => Buffer.alloc(largeBytes).map((_, i) => i * 31 + (i >> 8)));
  return [
    readItem(),
    structured('list_items', 'List every item.', nothing, z.strictObject({ items: z.array(item) }), items),
    placeOrders(),
    structured('count_lines', 'Count the lines of a text.', text, z.strictObject({ lines: z.int() }), countLines),
    structured('echo_text', 'Repeat a text.', text, text, (args) => args),
    unstructured('read_text', 'Read a long text.', () => ({ type: 'text', text: longText() })),
    unstructured('read_image', 'Read a picture.', () => ({ type: 'image', data: image().toString('base64'), mimeType: 'image/png' })),
  ];
}

function search(_, i) {
  return structured(`search_shelf_${String(i).padStart(4, '0')}`, `Count the items on shelf ${i} that match a query.`,
    z.strictObject({
      query: z.string().min(1).describe(`Words to find on shelf ${i}.`),
      limit: z.int().min(1).max(100 + i),
      [`order_${i}`]: z.enum(['newest', 'oldest']).optional(),
    }),
    z.strictObject({ shelf: z.int(), matches: z.int().max(100 + i) }),
    ({ query, limit }) => ({ shelf: i, matches: Math.min(query.length, limit) }));
}

// Returns a function that makes a server with that many searches, or with the
// typed tools for 0. The schemas are built once, however many servers are made.
export function serverFactory(McpServer, searches) {
  const tools = searches > 0 ? Array.from({ length: searches }, search) : typedTools();
  return () => {
    const server = new McpServer({ name: 'bench', version: '1.0.0' });
    for (const tool of tools) server.registerTool(...tool);
    return server;
  };
}
