; Installs qrsapp for the current user. build_windows.py defines VERSION, FOLDER, ICON, OUTPUT and KILOBYTES.

; A 64-bit installer where NSIS can make one. Its own download for Windows makes only 32-bit ones.
!if /FileExists "${NSISDIR}\Stubs\lzma_solid-amd64-unicode"
  Target amd64-unicode
!else
  Target x86-unicode
!endif
SetCompressor /SOLID lzma
RequestExecutionLevel user
ManifestDPIAware true

!include LogicLib.nsh
!include MUI2.nsh

Name "qrsapp ${VERSION}"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\qrsapp"
BrandingText "For research, not a medical device."

!define WINDOW "$INSTDIR\qrsapp-window.exe"
!define CLASSES "Software\Classes"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\qrsapp"
InstallDirRegKey HKCU "${LISTING}" InstallLocation

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TEXT "This installs qrsapp for you alone, in$\n$\n$INSTDIR$\n$\nIt needs no administrator and no network."
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "qrsapp will be removed. Your projects, recordings and settings stay."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing.
!macro WaitUntilClosed program
  ${DoWhile} ${FileExists} "${program}"
    ClearErrors
    FileOpen $0 "${program}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "qrsapp is running. Close it first." /SD IDCANCEL IDRETRY`
      Abort
    ${EndIf}
  ${Loop}
!macroend

; Removes only what an installer put there, since the user may have saved files in the same folder.
!macro RemoveProgram
  !insertmacro WaitUntilClosed "${WINDOW}"
  !insertmacro WaitUntilClosed "$INSTDIR\qrsapp.exe"
  ${If} ${FileExists} "$INSTDIR\_qrsapp\*.*"
    RMDir /r "$INSTDIR\_qrsapp"
    RMDir /r "$INSTDIR\licences"
  ${EndIf}
  Delete "${WINDOW}"
  Delete "$INSTDIR\qrsapp.exe"
  RMDir /r "$LOCALAPPDATA\qrsapp\qrsapp\Cache\numba"
!macroend

!macro AnnounceFileTypes
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"  ; SHCNE_ASSOCCHANGED
!macroend

Section
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${FOLDER}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"

  SetOutPath "$DOCUMENTS"  ; the shortcut's working folder
  CreateShortcut "$SMPROGRAMS\qrsapp.lnk" "${WINDOW}"

  WriteRegStr HKCU "${CLASSES}\.qrsproj" "" "qrsapp.project"
  WriteRegStr HKCU "${CLASSES}\qrsapp.project" "" "qrsapp project"
  WriteRegStr HKCU "${CLASSES}\qrsapp.project\DefaultIcon" "" "${WINDOW},0"
  WriteRegStr HKCU "${CLASSES}\qrsapp.project\shell\open\command" "" '"${WINDOW}" "%1"'
  !insertmacro AnnounceFileTypes

  WriteRegStr HKCU "${LISTING}" DisplayName "qrsapp"
  WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTING}" DisplayIcon "${WINDOW},0"
  WriteRegStr HKCU "${LISTING}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${LISTING}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${LISTING}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${LISTING}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${LISTING}" NoModify 1
  WriteRegDWORD HKCU "${LISTING}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\qrsapp.lnk"

  ReadRegStr $0 HKCU "${CLASSES}\.qrsproj" ""
  ${If} $0 == "qrsapp.project"
    DeleteRegKey HKCU "${CLASSES}\.qrsproj"
  ${EndIf}
  DeleteRegKey HKCU "${CLASSES}\qrsapp.project"
  DeleteRegKey HKCU "${LISTING}"
  !insertmacro AnnounceFileTypes
SectionEnd
