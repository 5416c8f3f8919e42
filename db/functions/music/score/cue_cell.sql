create or replace function kernel.cue_cell(t kernel.track, cell kernel.cell)
returns kernel.cue
language sql
as $$
  select kernel.emit_cue(
    t, 'application/vnd.kaijutsu.notes+json', jsonb_build_object('notes', cell.notes), player => cell.player,
    beat => cell.phrase * t.phrase_beats, beats => t.phrase_beats
  )
$$;

comment on function kernel.cue_cell is 'Send a locked track''s cell to the audio nodes.';
