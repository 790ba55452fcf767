import { Bar, CartesianGrid, ComposedChart, Line, Tooltip, XAxis, YAxis } from "recharts";
import { Card } from "../_ui/card";

export interface Series<Day> {
  name: string;
  color: string;
  value: (day: Day) => number | null;
}

interface DayChartProps<Day> {
  title: string;
  days: Day[];
  series: Series<Day>[];
  format: (value: number) => string;
  /** For the axis, where `format` is too long. */
  formatTick?: (value: number) => string;
  /** By default, stacked bars. */
  line?: boolean;
}

const dayName = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const formatDay = (day: unknown) => dayName.format(new Date(String(day)));

const axis = { tickLine: false, axisLine: false, tick: { fill: "var(--color-muted)", fontSize: 11 } };
const tooltip = {
  background: "var(--color-surface)",
  borderColor: "var(--color-edge)",
  borderRadius: 8,
  fontSize: 12,
};

export function DayChart<Day extends { day: string }>(props: DayChartProps<Day>) {
  const { title, days, series, format, formatTick = format, line } = props;
  const legend = series.map(({ name, color }) => (
    <span key={name} className="text-muted flex items-center gap-1.5 pl-1 text-xs">
      <span className="size-2 rounded-xs" style={{ background: color }} />
      {name}
    </span>
  ));

  return (
    <Card title={title} actions={series.length > 1 && legend}>
      <ComposedChart
        responsive
        data={days}
        aria-label={`${title} by day`}
        margin={{ top: 6, right: 12 }}
        className="h-44 w-full"
      >
        <CartesianGrid vertical={false} stroke="var(--color-line)" />
        <XAxis dataKey="day" tickFormatter={formatDay} minTickGap={32} {...axis} />
        <YAxis width={52} allowDecimals={false} tickFormatter={formatTick} {...axis} />
        <Tooltip
          isAnimationActive={false}
          cursor={{ stroke: "var(--color-edge)" }}
          contentStyle={tooltip}
          itemStyle={{ color: "var(--color-ink)", padding: 0 }}
          labelFormatter={formatDay}
          formatter={(value) => format(Number(value))}
        />
        {series.map(({ name, color, value }) => {
          const shared = { name, dataKey: value, isAnimationActive: false };
          return line ? (
            <Line
              key={name}
              {...shared}
              stroke={color}
              strokeWidth={2}
              dot={{ r: 2, fill: color }}
              connectNulls
            />
          ) : (
            <Bar key={name} {...shared} fill={color} stackId="day" maxBarSize={28} />
          );
        })}
      </ComposedChart>
    </Card>
  );
}
