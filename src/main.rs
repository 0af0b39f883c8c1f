fn main() -> std::process::ExitCode {
    dice_lang::command_line()
}
