create or replace function kernel.cue_cell(t kernel.track, cell kernel.cell)
returns kernel.cue
language sql
as $$
  select kernel.emit_cue(
    t, 'application/vnd.kaijutsu.notes+json',
    jsonb_build_object('notes', kj.swing_notes(cell.notes, cell.swing)) || case when cell.controls = '[]' then '{}' else
      jsonb_build_object(
        'controls', kj.swing_controls(cell.controls, cell.notes, cell.swing), 'length', cell.bars * t.bar_beats
      )
    end,
    player => cell.player, beat => cell.first_bar * t.bar_beats, beats => cell.bars * t.bar_beats
  )
$$;

comment on function kernel.cue_cell is 'Send a locked track''s cell to the audio nodes, swung, so that none of them has to.';
