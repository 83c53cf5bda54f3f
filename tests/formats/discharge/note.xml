<?xml version="1.0" encoding="UTF-8"?>
<ClinicalDocument xmlns="urn:hl7-org:v3">
<title>Discharge Summary</title><effectiveTime value="20261109"/>
<recordTarget><patientRole><id root="2.16.840.1.113883.19" extension="0044 55667"/>
<patient><name><given>Ada</given><family>Example</family></name><birthTime value="19550314"/></patient></patientRole></recordTarget>
<componentOf><encompassingEncounter><effectiveTime><low value="20261102"/><high value="20261107"/></effectiveTime></encompassingEncounter></componentOf>
<component><structuredBody>
<component><section><title>Family History</title><text>
<paragraph>Colon cancer at 62. Factor V Leiden.</paragraph>
</text></section></component>
<component><section><title>Hospital Course</title><text>
<paragraph>Ms. Example is a 71-year-old woman who presented with two days of chest pain and dyspnea, three weeks after a right knee
replacement. CT showed an embolus in the right lower lobe, and there was no evidence of right heart strain. Dr. A. Okafor started
heparin 18 units/kg/h i.v. and then apixaban. <content revised="delete">Warfarin was started.</content> Platelets were 240 x10<sup>9</sup>/L.</paragraph>
<paragraph>Her creatinine rose to 2.1 on the 2<sup>nd</sup> day, likely from contrast and naproxen, with a potassium of 5.8. Lisinopril was
stopped for this reason. Her temperature stayed ≤ 37.5 °C.</paragraph>
<paragraph>ALLERGIES: Penicillin (hives). Sulfa (rash).</paragraph>
</text></section></component>
<component><section><title>Labs</title><text>
<table><thead><tr><th>Test</th><th>11/02</th><th>11/03</th><th>11/07</th><th>Ref range</th></tr></thead><tbody>
<tr><td>Creatinine</td><td>1.3</td><td>2.1</td><td>1.4</td><td>0.6-1.1 mg/dL</td></tr>
<tr><td>Ferritin</td><td></td><td></td><td>42</td><td>&gt;30 µg/L</td></tr>
</tbody></table>
</text></section></component>
<component><section><title>Discharge Medications</title><text>
</text>
<component><section><title>START taking</title><text>
<table><thead><tr><th>Medication</th><th>Directions</th><th>Reason</th></tr></thead><tbody>
<tr><td>Apixaban</td><td>10 mg twice a day through 11/10, and then 5 mg twice a day for at least three months, with or without food</td><td>Blood clot</td></tr>
<tr><td>Amlodipine</td><td>5 mg daily</td><td>Blood pressure</td></tr>
</tbody></table>
</text></section></component>
<component><section><title>STOP taking these medications</title><text>
<list listType="ordered">
<item>Lisinopril <content revised="delete">10 mg</content> 20 mg daily</item>
<item>Naproxen 500 mg twice a day, and every other anti-inflammatory medicine that can be bought without a prescription, such as ibuprofen</item>
<item>Aspirin 81 mg daily</item>
</list>
<paragraph>Your pharmacy has been told.</paragraph>
</text></section></component></section></component>
<component><section><title>What Happens Next</title><text>
<list>
<item>Blood test on 11/12/2026</item>
<item>Call 911 for:
<list><item>Trouble breathing</item><item>Black stools</item></list></item>
<item>CT of the chest in 6 months</item>
</list>
</text></section></component>
</structuredBody></component></ClinicalDocument>
