//! The protocol, which is all `rmcp`'s.

use std::sync::Arc;

use clap::CommandFactory;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::tools::{Call, INSTRUCTIONS};
use super::{Served, arguments};
use crate::text::{clip, one_line};

const LONGEST_ERROR: usize = 2000;

struct Server(Arc<Served>);

/// Returns when the client closes standard input.
pub(super) fn serve(served: Arc<Served>) -> Result<(), String> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| error.to_string())?;
    let outcome = runtime.block_on(async {
        match Server(served).serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| error.to_string()),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(format!("the client does not speak the Model Context Protocol: {error}")),
        }
    });
    // A thread of the runtime may be waiting for standard input.
    runtime.shutdown_background();
    outcome
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |command: &clap::Command| {
            let annotations =
                ToolAnnotations::new().read_only(true).destructive(false).idempotent(true).open_world(false);
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            Tool::new(command.get_name().to_owned(), about, arguments::schema(command)).annotate(annotations)
        };
        Ok(ListToolsResult::with_all_items(Call::command().get_subcommands().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let served = Arc::clone(&self.0);
        let answer = move || arguments::parse(&request.name, request.arguments.unwrap_or_default())?.answer(&served);
        Ok(CallToolResponse::from(
            match tokio::task::spawn_blocking(answer).await.unwrap_or_else(|error| Err(error.to_string())) {
                Ok(answer) => CallToolResult::success(vec![ContentBlock::text(answer.to_string())]),
                Err(reason) => CallToolResult::error(vec![ContentBlock::text(clip(&one_line(&reason), LONGEST_ERROR))]),
            },
        ))
    }
}
