contains -- "$HOME/.paqad-ai/bin" $PATH; or set --global --export PATH "$HOME/.paqad-ai/bin" $PATH
