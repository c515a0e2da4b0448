trainyard_folder(report USES results LINKS absl::strings nlohmann_json::nlohmann_json)

set(scripts format layout axes chart zoom table distribution schedule breakdown timeline run sweep main)
list(TRANSFORM scripts REPLACE ".+" "page/\\0.js")
trainyard_embed(trainyard_report report_scripts ${scripts})
trainyard_embed(trainyard_report report_style page/page.css)
trainyard_embed(trainyard_report d3 ${D3_SCRIPT})
