//! What the browser says about the visitor's machine. None of it is sent anywhere.

use gloo::utils::{document, window};
use headroom::hardware::System;
use wasm_bindgen::JsCast;
use web_sys::{HtmlCanvasElement, WebGlRenderingContext, WebglDebugRendererInfo};

/// Someone who looks at a browser has a desktop.
pub fn system() -> System {
    let agent = window().navigator().user_agent().unwrap_or_default();
    if agent.contains("Windows") {
        System::Windows
    } else if agent.contains("Macintosh") {
        System::MacOs
    } else {
        System::LinuxDesktop
    }
}

/// WebGL's name for the GPU.
pub fn renderer() -> Option<String> {
    let canvas: HtmlCanvasElement = document().create_element("canvas").ok()?.unchecked_into();
    let context: WebGlRenderingContext = canvas.get_context("webgl").ok()??.unchecked_into();
    context.get_extension("WEBGL_debug_renderer_info").ok()??;
    context
        .get_parameter(WebglDebugRendererInfo::UNMASKED_RENDERER_WEBGL)
        .ok()?
        .as_string()
}
