' The worksheet functions. xlwings has none on the Mac, where these names are left free for the LAMBDA form.
Option Explicit

#If Mac Then
#Else

{{wrappers}}

Public Sub AmoebaDescribeFunctions()
{{descriptions}}
End Sub

Private Sub Describe(ByVal functionName As String, ByVal help As String, ByVal argumentHelp As Variant)
    Application.MacroOptions Macro:="'" & ThisWorkbook.Name & "'!" & functionName, Description:=help, _
        Category:="Amoeba", ArgumentDescriptions:=argumentHelp
End Sub

' Value2 is one quick transfer, and keeps every digit of dates and currency. An omitted argument stays omitted.
Private Function Plain(Optional argument As Variant) As Variant
    If Not IsObject(argument) Then
        Plain = argument
    ElseIf argument.Areas.Count > 1 Then
        Plain = CVErr(xlErrValue)
    Else
        Plain = argument.Value2
    End If
End Function

' No workbook is passed to CallUDF, which would otherwise look in it for Python code.
Private Function Answer(ByVal functionName As String, ByVal arguments As Variant) As Variant
    Dim result As Variant
    On Error GoTo unreachable
    result = AmoebaServer().CallUDF("amoeba_xl.hosts.excel_udfs", functionName, arguments)
    If VarType(result) <> vbString Then
        Answer = result
    ElseIf Left$(result, 5) = "#NUM!" Then
        Answer = CVErr(xlErrNum)
    ElseIf Left$(result, 7) = "#VALUE!" Then
        Answer = CVErr(xlErrValue)
    Else
        Answer = result
    End If
    Exit Function
unreachable:
    Answer = CVErr(xlErrNA)
End Function

#End If
