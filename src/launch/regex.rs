//! ECMAScript regular expressions, the dialect of llama.cpp's `std::regex`. A browser brings its own engine.

#[cfg(all(target_arch = "wasm32", feature = "web"))]
pub use in_browser::Regex;
#[cfg(not(all(target_arch = "wasm32", feature = "web")))]
pub use native::Regex;

#[cfg(not(all(target_arch = "wasm32", feature = "web")))]
mod native {
    #[derive(Debug)]
    pub struct Regex(regress::Regex);

    impl Regex {
        pub fn new(pattern: &str) -> Result<Self, String> {
            regress::Regex::new(pattern)
                .map(Self)
                .map_err(|error| error.to_string())
        }

        pub fn is_match(&self, text: &str) -> bool {
            self.0.find(text).is_some()
        }
    }
}

#[cfg(all(target_arch = "wasm32", feature = "web"))]
mod in_browser {
    use wasm_bindgen::prelude::*;

    // js_sys::RegExp has no constructor that returns the syntax error.
    #[wasm_bindgen]
    extern "C" {
        #[derive(Debug)]
        type RegExp;

        #[wasm_bindgen(constructor, catch)]
        fn new(pattern: &str) -> Result<RegExp, js_sys::Error>;

        #[wasm_bindgen(method)]
        fn test(this: &RegExp, text: &str) -> bool;
    }

    #[derive(Debug)]
    pub struct Regex(RegExp);

    impl Regex {
        pub fn new(pattern: &str) -> Result<Self, String> {
            RegExp::new(pattern)
                .map(Self)
                .map_err(|error| error.message().into())
        }

        pub fn is_match(&self, text: &str) -> bool {
            self.0.test(text)
        }
    }
}
