import paretoshop
from paretoshop.io.formats.text_writer import format_csv
from paretoshop.reporting.schedules_csv import generate_schedules_csv
from paretoshop.reporting.tables import build_schedules_table
from paretoshop.reporting.time_cells import format_times_for_csv


def test_streamed_schedules_equal_the_formatted_table():
    result = paretoshop.plan(paretoshop.read("press-shop"), evaluations=2000).to_plan_time()
    schedules = {plan.id: plan.schedule for plan in result.plans}
    expected = format_csv(build_schedules_table(schedules, result.shop, format_times_for_csv))
    assert "".join(generate_schedules_csv(result.plans)) == expected
