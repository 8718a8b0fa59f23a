//! An SVG chart of a project's events, decisions and open items, which ends today.

use crate::activity::DailyActivity;
use crate::html::escape_html;
use crate::number::{format_count, format_number};
use crate::time::{format_day, format_day_range, format_time_zone, get_local_day};

const MAX_BAR_COUNT: u32 = 90;
/// A shorter history is padded with leading empty days, so that its bars are not oversized.
const MIN_DAY_COUNT: u32 = 30;

// In SVG user units.
const CHART_HEIGHT: u32 = 100;
const TOP_MARGIN: u32 = 4;
const COLUMN_WIDTH: u32 = 10;
const BAR_MARGIN: u32 = 1;
const BAR_WIDTH: u32 = COLUMN_WIDTH - 2 * BAR_MARGIN;

#[derive(Debug, Default)]
struct Period {
    first_day: u32,
    last_day: u32,
    event_count: u32,
    decision_count: u32,
    opened_count: u32,
    closed_count: u32,
    peak_open_count: u32,
}

/// Renders `activity`, which [`crate::activity::find_activity`] returns. `now` is in Unix seconds.
pub fn render_timeline(activity: &[DailyActivity], now: u32) -> String {
    if activity.is_empty() {
        return "<p class=quiet>No events yet.</p>".to_owned();
    }
    let periods = group_into_periods(activity, get_local_day(now));
    let max_event_count = periods.iter().map(|period| period.event_count).max().unwrap_or(0);
    let max_open_count = periods.iter().map(|period| period.peak_open_count).max().unwrap_or(0);

    let mut columns_html = String::new();
    let mut points = String::new();
    let mut column_x = 0;
    for period in &periods {
        columns_html.push_str(&render_column(period, column_x, max_event_count));
        // Subtracting 1 keeps the line above the axis when the count is 0.
        let point_y = CHART_HEIGHT - 1 - scale_to_height(period.peak_open_count, max_open_count);
        points.push_str(&format!("{},{point_y} ", column_x + COLUMN_WIDTH / 2));
        column_x += COLUMN_WIDTH;
    }

    let last_period = &periods[periods.len() - 1];
    let period_name = match last_period.last_day - last_period.first_day + 1 {
        1 => "day".to_owned(),
        day_count => format!("{day_count} days"),
    };
    format!(
        "<figure class=timeline>\
         <svg viewBox=\"0 0 {column_x} {CHART_HEIGHT}\" preserveAspectRatio=\"none\" role=\"img\" \
         aria-label=\"Events, decisions and open items over time\">\
         {columns_html}<polyline points=\"{points}\"/></svg>\
         <div class=axis><span>{}</span><span>{} ({})</span></div>\
         <figcaption>\
         <span class=legend-events>events per {period_name}, peak {}</span>\
         <span class=legend-decisions>decisions</span>\
         <span class=legend-open>open items, peak {}</span>\
         </figcaption>\
         </figure>",
        format_day(periods[0].first_day),
        format_day(last_period.last_day),
        escape_html(&format_time_zone(now)),
        format_number(max_event_count as usize),
        format_number(max_open_count as usize),
    )
}

/// Returns at most `MAX_BAR_COUNT` periods. The last one ends on `today`, and includes any later day.
fn group_into_periods(activity: &[DailyActivity], today: u32) -> Vec<Period> {
    let first_day = activity[0].day.min(today.saturating_sub(MIN_DAY_COUNT - 1));
    let day_count = today - first_day + 1;
    let days_per_period = day_count.div_ceil(MAX_BAR_COUNT);

    let mut periods = Vec::new();
    let mut open_count = 0;
    let mut remaining_days = activity.iter().peekable();
    for periods_ago in (0..day_count.div_ceil(days_per_period)).rev() {
        let last_day = today - periods_ago * days_per_period;
        let first_day = last_day.saturating_sub(days_per_period - 1);
        let mut period = Period { first_day, last_day, peak_open_count: open_count, ..Period::default() };
        while let Some(counts) = remaining_days.next_if(|counts| counts.day.min(today) <= last_day) {
            period.event_count += counts.event_count;
            period.decision_count += counts.decision_count;
            period.opened_count += counts.opened_count;
            period.closed_count += counts.closed_count;
            period.peak_open_count = period.peak_open_count.max(counts.peak_open_count);
            open_count = (open_count + counts.opened_count).saturating_sub(counts.closed_count);
        }
        periods.push(period);
    }
    periods
}

fn render_column(period: &Period, column_x: u32, max_event_count: u32) -> String {
    if period.event_count == 0 {
        return String::new();
    }
    format!(
        "<g><title>{}: {}, {}; open items: {} opened, {} closed, peak {}</title>{}{}</g>",
        format_day_range(period.first_day, period.last_day),
        format_count(period.event_count as usize, "event", "events"),
        format_count(period.decision_count as usize, "decision", "decisions"),
        period.opened_count,
        period.closed_count,
        period.peak_open_count,
        render_bar("bar-events", column_x, scale_to_height(period.event_count, max_event_count)),
        render_bar("bar-decisions", column_x, scale_to_height(period.decision_count, max_event_count)),
    )
}

fn render_bar(class_name: &str, column_x: u32, height: u32) -> String {
    let x = column_x + BAR_MARGIN;
    let y = CHART_HEIGHT - height;
    format!(r#"<rect class="{class_name}" x="{x}" y="{y}" width="{BAR_WIDTH}" height="{height}"/>"#)
}

/// Rounds up, so that any nonzero `count` is visible.
fn scale_to_height(count: u32, max_count: u32) -> u32 {
    (count * (CHART_HEIGHT - TOP_MARGIN)).div_ceil(max_count.max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TODAY: u32 = 20_000;

    fn create_day(day: u32) -> DailyActivity {
        DailyActivity { day, event_count: 1, ..DailyActivity::default() }
    }

    #[test]
    fn periods_end_today_and_include_every_event() {
        for day_count in [1, 90, 91, 180, 181, 1000] {
            let activity: Vec<_> = (TODAY - day_count..TODAY).map(create_day).collect();
            let periods = group_into_periods(&activity, TODAY + 40);
            assert!(periods.len() <= MAX_BAR_COUNT as usize, "{day_count} days: {}", periods.len());
            assert_eq!(periods.last().unwrap().last_day, TODAY + 40);
            assert_eq!(periods.iter().map(|period| period.event_count).sum::<u32>(), day_count);
        }
    }

    #[test]
    fn future_event_counts_today() {
        let periods = group_into_periods(&[create_day(TODAY + 500)], TODAY);
        assert_eq!(periods.len(), MIN_DAY_COUNT as usize);
        assert_eq!(periods.last().unwrap().event_count, 1);
    }

    #[test]
    fn open_count_carries_over_days_without_events() {
        let counts =
            DailyActivity { opened_count: 5, closed_count: 3, peak_open_count: 4, ..create_day(TODAY - 2) };
        let periods = group_into_periods(&[counts], TODAY);
        let peak_counts: Vec<u32> = periods.iter().map(|period| period.peak_open_count).collect();
        assert!(peak_counts.ends_with(&[0, 4, 2, 2]), "{peak_counts:?}");
    }
}
