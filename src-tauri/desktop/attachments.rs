//! Serves screenshots to the window as `attachment://localhost/ID`.

use suitewatch_model::{Error, Id, Result};
use tauri::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use tauri::http::{Request, Response, StatusCode};
use tauri::{AppHandle, UriSchemeContext, UriSchemeResponder, Wry};

/// Formats that cannot hold a script. Anything else, HTML and SVG above all, is served as bare bytes.
const PICTURES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub fn serve(context: UriSchemeContext<Wry>, request: Request<Vec<u8>>, responder: UriSchemeResponder) {
    let handle = context.app_handle().clone();
    tauri::async_runtime::spawn_blocking(move || {
        let id = request.uri().path().trim_start_matches('/').parse().map_err(Error::invalid);
        let (status, (content_type, content)) = match id.and_then(|id| read(&handle, id)) {
            Ok(attachment) => (StatusCode::OK, attachment),
            Err(_) => (StatusCode::NOT_FOUND, Default::default()),
        };
        let safe_type = PICTURES.into_iter().find(|picture| *picture == content_type);
        let response = Response::builder()
            .status(status)
            .header(CONTENT_TYPE, safe_type.unwrap_or("application/octet-stream"))
            .header(X_CONTENT_TYPE_OPTIONS, "nosniff")
            .header(CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox");
        responder.respond(response.body(content).expect("the headers are constants"));
    });
}

/// The content type and the content.
pub fn read(handle: &AppHandle, id: Id) -> Result<(String, Vec<u8>)> {
    crate::backend::running(handle)?.app.attachment(id)
}
