//! Joins the core's `Playground` to the Worker that holds it.

#![cfg(target_arch = "wasm32")]

use dice_lang::playground::{Browser, Playground};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = page)]
    fn send(news: &str);
    #[wasm_bindgen(js_namespace = page, catch)]
    fn file(path: &str) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}

struct Worker;

impl Browser for Worker {
    fn send(&self, news: &str) {
        send(news)
    }

    fn file(&self, path: &str) -> Result<Vec<u8>, String> {
        file(path).map_err(|cause| cause.as_string().unwrap_or_else(|| "the browser refuses to".into()))
    }

    fn milliseconds(&self) -> f64 {
        now()
    }

    fn memory_bytes(&self) -> u64 {
        (std::arch::wasm32::memory_size::<0>() as u64) << 16
    }
}

#[wasm_bindgen]
#[derive(Default)]
pub struct Interpreter(Playground);

#[wasm_bindgen]
impl Interpreter {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Interpreter {
        Interpreter::default()
    }

    pub fn answer(&mut self, request: &str) -> String {
        self.0.answer(request, &Worker)
    }
}
