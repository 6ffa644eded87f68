// Panel constructors. They use Grafana's own types, so the compiler checks the JSON's shape.

import * as grafana from '@grafana/schema';
import type * as statPanel from '@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen';
import type * as timeSeriesPanel from '@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen';

export const datasource: grafana.DataSourceRef = { type: 'prometheus', uid: '${datasource}' };

/** The Grafana units in use. */
type Unit = 'short' | 's' | 'bytes' | 'ops' | 'reqps' | 'percentunit';

interface Spec {
  title: string;
  description: string;
  unit: Unit;
}

/** One number, coloured by `steps`: a base colour, then [from, colour] pairs. */
export function stat(spec: Spec, expr: string, base: string, ...steps: [number, string][]): grafana.Panel {
  const options = {
    reduceOptions: { calcs: ['lastNotNull'] },
    colorMode: grafana.BigValueColorMode.Background,
    graphMode: grafana.BigValueGraphMode.None,
    justifyMode: grafana.BigValueJustifyMode.Center,
    textMode: grafana.BigValueTextMode.Value,
    orientation: grafana.VizOrientation.Auto,
  } satisfies Partial<statPanel.Options>;
  return {
    type: 'stat',
    title: spec.title,
    description: spec.description,
    datasource,
    // Instant, so that a replica which has gone does not leave its last good value on show.
    targets: [{ refId: 'A', expr, instant: true }],
    options,
    fieldConfig: {
      defaults: {
        unit: spec.unit,
        color: { mode: grafana.FieldColorModeId.Thresholds },
        thresholds: {
          mode: grafana.ThresholdsMode.Absolute,
          steps: [{ value: null, color: base }, ...steps.map(([value, color]) => ({ value, color }))],
        },
      },
      overrides: [],
    },
  };
}

/** Lines over time. `queries` maps a legend to its PromQL. */
export function graph(spec: Spec, queries: Record<string, string>): grafana.Panel {
  const options = {
    legend: { showLegend: true, displayMode: grafana.LegendDisplayMode.List, placement: 'bottom', calcs: [] },
    tooltip: { mode: grafana.TooltipDisplayMode.Multi, sort: grafana.SortOrder.Descending },
  } satisfies Partial<timeSeriesPanel.Options>;
  const custom = {
    drawStyle: grafana.GraphDrawStyle.Line,
    showPoints: grafana.VisibilityMode.Never,
    fillOpacity: 8,
  } satisfies timeSeriesPanel.FieldConfig;
  return {
    type: 'timeseries',
    title: spec.title,
    description: spec.description,
    datasource,
    targets: Object.entries(queries).map(([legendFormat, expr], index) => ({
      refId: String.fromCharCode('A'.charCodeAt(0) + index),
      expr,
      legendFormat,
    })),
    options,
    fieldConfig: { defaults: { unit: spec.unit, min: 0, custom }, overrides: [] },
  };
}

export interface Row {
  title: string;
  columns: number;
  panels: grafana.Panel[];
}

const GRID_WIDTH = 24;

/** Gives each row and panel its id and its place on the grid. */
export function layOut(rows: Row[]): (grafana.Panel | grafana.RowPanel)[] {
  const placed: (grafana.Panel | grafana.RowPanel)[] = [];
  let top = 0;
  for (const { title, columns, panels } of rows) {
    const header = { x: 0, y: top++, w: GRID_WIDTH, h: 1 };
    placed.push({ type: 'row', id: placed.length + 1, title, collapsed: false, panels: [], gridPos: header });
    const w = GRID_WIDTH / columns;
    const h = panels[0].type === 'stat' ? 4 : 8;
    panels.forEach((panel, index) => {
      const gridPos = { x: (index % columns) * w, y: top + Math.floor(index / columns) * h, w, h };
      placed.push({ id: placed.length + 1, gridPos, ...panel });
    });
    top += Math.ceil(panels.length / columns) * h;
  }
  return placed;
}
