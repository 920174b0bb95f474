//! The MCP tools.

use serde_json::json;

use super::{Direction, Surface};
use crate::world::{World, days_ago};

#[test]
fn the_tools_keep_their_arguments_and_replies() {
    let (world, mut surface) = (World::without_model(), Surface::default());
    for tool in world.mcp(&[], "tools/list", json!({}))["tools"].as_array().unwrap() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        surface.add_schema(&format!("{name} arguments"), schema, schema, Direction::Request);
        // Clients ask the user before any other tool runs.
        if tool["annotations"]["readOnlyHint"] == true {
            surface.add(name, "read-only");
        }
    }

    let said =
        |id: &str| json!({"id": id, "kind": "exchange", "conversation": "chat", "content": format!("User: {id}")});
    world.import([
        json!({"id": "doubted", "content": "Refunds take a week.", "confidence": "low", "source": "team:lead",
            "created_at": days_ago(200), "disputed_by": ["newer"]}),
        json!({"id": "newer", "content": "Refunds take a day."}),
        json!({"id": "node", "content": "CI runs on Node 18."}),
        json!({"id": "long", "content": "The lighthouse is tall. ".repeat(800)}),
        said("first"),
        said("second"),
    ]);
    for (tool, occasion, arguments) in [
        ("search", "", json!({"query": "refunds"})),
        ("get", " of a note", json!({"ids": ["doubted"]})),
        ("get", " of a turn", json!({"ids": ["first"]})),
        ("get", " of too much", json!({"ids": vec!["long"; 10]})),
        ("remember", "", json!({"text": "CI runs on Node 22."})),
        ("update", "", json!({"id": "newer", "text": "Refunds take an hour."})),
        ("forget", "", json!({"ids": ["first"]})),
    ] {
        surface.add_json(&format!("{tool} reply{occasion}"), &world.tool(tool, arguments).unwrap());
    }
    surface
        .add_json("a failure", &world.mcp(&[], "tools/call", json!({"name": "get", "arguments": {"ids": ["none"]}})));
    surface.assert_holds("mcp.txt");
}
