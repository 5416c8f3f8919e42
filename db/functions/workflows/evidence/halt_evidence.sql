create or replace function kernel.halt_evidence()
returns void
language sql
as $$ update kernel.evidence set ended_at = kernel.now() where ended_at is null $$;

comment on function kernel.halt_evidence is 'After a restore, end every log and recording.';
