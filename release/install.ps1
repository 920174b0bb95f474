<#
.SYNOPSIS
Installs the claude-mem command on Windows, from a release archive whose SHA-256 checksum it verifies.
.PARAMETER From
The URL or folder with the archive and its .sha256 file. The default is the release that this script came with.
.PARAMETER To
Where the command goes. The default is .local\bin in your home folder.
#>
[CmdletBinding()]
param(
    [string]$To = (Join-Path (Join-Path $HOME '.local') 'bin'),
    [string]$From = '' # release/installers fills this in.
)

# Under Invoke-Expression, `exit` would close the user's window and settings would outlive the script.
# Hence `throw`, and a scope of its own.
& {
    $ErrorActionPreference = 'Stop'
    # The progress bar of Windows PowerShell slows a download many times over.
    $ProgressPreference = 'SilentlyContinue'
    $name = 'claude-mem-x86_64-pc-windows-msvc'
    $build = 'Build it with Cargo instead, as docs/install.md describes.'

    function Get-ReleaseFile($file) {
        $source = "$($From.TrimEnd('/', '\'))/$file"
        $copy = Join-Path $work $file
        try {
            if ($From -match '^https?://') {
                Invoke-WebRequest -UseBasicParsing -Uri $source -OutFile $copy
            } else {
                Copy-Item -LiteralPath $source -Destination $copy
            }
        } catch {
            throw "Could not get ${source}: $($_.Exception.Message) Check the address and your connection, or name another URL or folder with -From."
        }
        $copy
    }

    function Get-VerifiedArchive {
        $checksum = Get-ReleaseFile "$name.zip.sha256"
        $archive = Get-ReleaseFile "$name.zip"
        if ([IO.File]::ReadAllText($checksum) -notmatch '^[0-9a-f]{64}') {
            throw "$name.zip.sha256 holds no SHA-256 checksum. Check that the address is that of a release."
        }
        $expected = $Matches[0]
        $actual = (Get-FileHash -Algorithm SHA256 -LiteralPath $archive).Hash.ToLower()
        if ($actual -ne $expected) {
            throw "$name.zip does not match its checksum: it has $actual, and should have $expected. Nothing was installed. Download both files again, or name another source with -From."
        }
        $archive
    }

    # Windows lets a running program be renamed, but not replaced or deleted. A later install clears it away.
    function Install-Program($new, $program) {
        $staged = "$program.new"
        $old = "$program.$([Guid]::NewGuid().ToString('N')).old"
        try {
            $null = [IO.Directory]::CreateDirectory($folder)
            [IO.File]::Copy($new, $staged, $true)
            if ([IO.File]::Exists($program)) { [IO.File]::Move($program, $old) }
            [IO.File]::Move($staged, $program)
        } catch {
            if ([IO.File]::Exists($old)) { [IO.File]::Move($old, $program) }
            if ([IO.File]::Exists($staged)) { [IO.File]::Delete($staged) }
            throw "Could not write to ${folder}: $($_.Exception.Message) Name another folder with -To."
        }
        foreach ($file in [IO.Directory]::GetFiles($folder, 'claude-mem.exe.*.old')) {
            Remove-Item -LiteralPath $file -ErrorAction SilentlyContinue
        }
    }

    if ($env:OS -ne 'Windows_NT') { throw 'This installer is for Windows. Run install.sh instead.' }
    if (-not $From) { throw 'This copy of the installer belongs to no release. Name a URL or a folder with -From.' }
    $folder = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($To)
    $program = Join-Path $folder 'claude-mem.exe'

    $work = Join-Path ([IO.Path]::GetTempPath()) "claude-mem-$([Guid]::NewGuid().ToString('N'))"
    $null = [IO.Directory]::CreateDirectory($work)
    try {
        $archive = Get-VerifiedArchive
        try {
            Add-Type -AssemblyName System.IO.Compression.FileSystem
            [IO.Compression.ZipFile]::ExtractToDirectory($archive, $work)
        } catch {
            throw "Could not unpack $name.zip: $($_.Exception.Message) Check that $([IO.Path]::GetTempPath()) has room."
        }
        $new = Join-Path (Join-Path $work $name) 'claude-mem.exe'
        try {
            $version = & $new --version
            if ($LASTEXITCODE -ne 0) { throw "It ended with status $LASTEXITCODE." }
        } catch {
            throw "The program does not run on this system: $($_.Exception.Message) A release needs Windows 10 or later on x86-64. $build"
        }
        Install-Program $new $program
    } finally {
        Remove-Item -LiteralPath $work -Recurse -Force -ErrorAction SilentlyContinue
    }

    "Installed $version in $folder."
    $found = Get-Command claude-mem -ErrorAction SilentlyContinue
    if ($found -and $found.Source -eq $program) {
        'Next, run: claude-mem setup'
    } else {
        'Put that folder at the front of Path, under "Edit environment variables for your account" in Settings.'
        "Next, run: & '$($program.Replace("'", "''"))' setup"
    }
}
