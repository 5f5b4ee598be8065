# Written by paqad-dist for one release.
class Paqad < Formula
  desc "Makes AI coding agents follow a team's process and prove their work"
  homepage "{{url}}"
  version "{{version}}"
  license "MIT"

{{archives}}

  def install
    bin.install "paqad"
    bin.install_symlink "paqad" => "paqad-ai"
    libexec.install "paqad-channel.json"
    man1.install "share/man/man1/paqad.1"
    bash_completion.install "share/bash-completion/completions/paqad"
    zsh_completion.install "share/zsh/site-functions/_paqad"
    fish_completion.install "share/fish/vendor_completions.d/paqad.fish"
  end

  def caveats
    <<~EOS
      Run `paqad onboard` in a project, or `paqad join` in one that is onboarded.
      Either one also writes the framework text and the six helpers to your home.
      Before `brew uninstall`, run `paqad self uninstall` to remove those again.
    EOS
  end

  test do
    assert_match version.to_s, shell_output("#{bin}/paqad --version")
    assert_match "Safe to merge", shell_output("#{bin}/paqad-ai demo")
  end
end
