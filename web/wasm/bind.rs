//! Writes the JavaScript and the types through which a module is called: `bind MODULE FOLDER`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder] = &Vec::from_iter(std::env::args_os())[..] else { return Err("give two paths".into()) };
    let mut bindings = wasm_bindgen_cli_support::Bindgen::new();
    bindings.input_path(module).web(true)?.typescript(true).omit_default_module_path(true).remove_name_section(true);
    Ok(bindings.generate(folder)?)
}
