# Installs Paqad {{version}} in ~\.paqad-ai. It needs no administrator, and runs in Windows
# PowerShell 5.1 and later.
#
#   irm {{url}}/install.ps1 | iex
#
# Set PAQAD_NO_MODIFY_PATH=1, or pass -NoModifyPath, to leave PATH alone.
param([switch] $NoModifyPath)

# The block keeps these preferences out of the caller's session, and a download that is cut off
# does not parse.
& {
    Set-StrictMode -Version 2.0
    $ErrorActionPreference = 'Stop'
    # The progress bar slows a download tenfold in Windows PowerShell.
    $ProgressPreference = 'SilentlyContinue'

    [string] $archive = '{{archive}}'
    [string] $sha256 = '{{sha256}}'
    [string] $address = '{{assets_url}}/' + $archive
    if (-not $archive) {
        throw 'Paqad {{version}} has no build for Windows.'
    }

    [string] $work = Join-Path ([IO.Path]::GetTempPath()) ('paqad-install-' + [Guid]::NewGuid())
    [void] [IO.Directory]::CreateDirectory($work)
    try {
        # Windows PowerShell may offer only older protocols. Zero leaves the choice to the system.
        if ([Net.ServicePointManager]::SecurityProtocol -ne 0) {
            [Net.ServicePointManager]::SecurityProtocol = [Net.ServicePointManager]::SecurityProtocol -bor [Net.SecurityProtocolType]::Tls12
        }
        [string] $zip = Join-Path $work $archive
        [IO.File]::WriteAllBytes($zip, (Invoke-WebRequest -UseBasicParsing -Uri $address).RawContentStream.ToArray())
        if ((Get-FileHash -Algorithm SHA256 -LiteralPath $zip).Hash -ne $sha256) {
            throw "$archive does not have the expected SHA-256 hash, so nothing was installed."
        }
        Add-Type -AssemblyName System.IO.Compression.FileSystem
        [IO.Compression.ZipFile]::ExtractToDirectory($zip, $work)

        # Paqad edits PATH in the registry itself, keeping the value's type and its %VARIABLES%.
        [bool] $keepPath = $NoModifyPath -or ($env:PAQAD_NO_MODIFY_PATH -notmatch '^(|0|f|false|n|no|off)$' -and $env:PAQAD_NO_MODIFY_PATH)
        [string[]] $arguments = @('self', 'install')
        if ($keepPath) {
            $arguments += '--no-modify-path'
        }
        & (Join-Path $work 'paqad.exe') @arguments
        if ($LASTEXITCODE -ne 0) {
            throw "Paqad could not install itself (exit code $LASTEXITCODE)."
        }
        if (-not $keepPath) {
            # Removing a variable that is not there makes Explorer read the environment again.
            [Environment]::SetEnvironmentVariable('PAQAD_INSTALLING', $null, 'User')
        }
    }
    finally {
        Remove-Item -Recurse -Force -LiteralPath $work -ErrorAction SilentlyContinue
    }
}
