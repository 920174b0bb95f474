//! Mends the lines that a client sends. The protocol's library drops one that it cannot read, and the client would wait.

use std::io::{self, BufReader, Write};

use claude_mem_platform::json;
use claude_mem_platform::lines::{self, Line, Lines};
use rmcp::model::{ClientJsonRpcMessage, ErrorCode};
use serde_json::{Value, json};
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::runtime::Handle;

const BUFFER_BYTES: usize = 1 << 16;

/// The lines of stdin that are messages. Any other gets its error here.
pub fn messages(runtime: Handle) -> DuplexStream {
    let (reader, mut writer) = tokio::io::duplex(BUFFER_BYTES);
    std::thread::spawn(move || -> io::Result<()> {
        for line in Lines::new(BufReader::new(io::stdin()), 0) {
            match mended(&line?) {
                Ok(message) => runtime.block_on(writer.write_all(format!("{message}\n").as_bytes()))?,
                Err(Some(reply)) => writeln!(io::stdout(), "{reply}")?,
                Err(None) => {}
            }
        }
        Ok(())
    });
    reader
}

/// The error is the reply, unless the line is a notification.
fn mended(line: &Line) -> Result<Value, Option<Value>> {
    let refusal = |id: &Value, code: ErrorCode, message: String| json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}});
    let unreadable = |problem| refusal(&Value::Null, ErrorCode::PARSE_ERROR, problem);
    let text = json::lenient_text(line.bytes.as_ref().ok_or_else(|| unreadable(lines::too_long()))?);
    let mut message: Value = serde_json::from_str(&text).map_err(|error| unreadable(json::describe(&error)))?;
    if let Some(arguments) = message.pointer_mut("/params/arguments")
        && let Some(Ok(object @ Value::Object(_))) = arguments.as_str().map(serde_json::from_str)
    {
        *arguments = object;
    }
    let is_notification = message.get("id").is_none() && message.get("method").is_some();
    match serde_json::from_value(message.clone()) {
        Ok(ClientJsonRpcMessage::Notification(_)) | Err(_) if !is_notification => Err(Some(refusal(
            &message["id"],
            ErrorCode::INVALID_REQUEST,
            "this is not one JSON-RPC 2.0 request".into(),
        ))),
        Ok(_) => Ok(message),
        Err(_) => Err(None),
    }
}
